#include "network/api/view_reading.hpp"
#include "network/api/views.hpp"

namespace ovenbird::network {
namespace {

void read_ports(JsonValue list, std::vector<ServicePort>& ports) {
  list.elements([&](JsonValue item) {
    ServicePort port;
    item.fields([&](std::string_view field, JsonValue value) {
      if (field == "name") port.name = value.text();
      if (field == "protocol") port.protocol = read_protocol(value);
      if (field == "port") port.port = read_port_number(value);
      if (field == "nodePort") port.node_port = read_port_number(value);
    });
    if (port.port != 0) ports.push_back(std::move(port));
  });
}

void add_service_address(std::string_view field, std::string_view text, std::vector<IpAddress>& addresses,
                         std::string& problem) {
  if (text.empty() || text == "None") return;
  const auto address = IpAddress::parse(text);
  if (address && !address->is_unspecified() && !address->is_loopback() && !address->is_link_local() &&
      !address->is_multicast()) {
    addresses.push_back(*address);
  } else {
    problem = fmt::format("{} has {}, which cannot be a Service's address", field, quote(text));
  }
}

// A range that cannot be read admits nobody, and the others still hold.
void read_source_ranges(JsonValue list, Service& service) {
  list.elements([&](JsonValue item) {
    if (!service.source_ranges) service.source_ranges.emplace();
    const std::string_view text = trim(item.text());
    if (const auto range = Subnet::parse(text)) {
      service.source_ranges->push_back(range->network());
    } else {
      service.problem = fmt::format("loadBalancerSourceRanges has {}, which is not a range", quote(text));
    }
  });
}

void read_ingress(JsonValue list, Service& service) {
  list.elements([&](JsonValue ingress) {
    const auto [address, mode] = ingress.texts({"ip", "ipMode"});
    if (mode != "Proxy")
      add_service_address("status.loadBalancer", address, service.load_balancer_ips, service.problem);
  });
}

void read_service_spec(std::string_view field, JsonValue value, Service& service) {
  if (field == "clusterIPs" || field == "externalIPs") {
    auto& addresses = field == "clusterIPs" ? service.cluster_ips : service.external_ips;
    value.elements(
        [&](JsonValue item) { add_service_address(field, item.text(), addresses, service.problem); });
  }
  if (field == "ports") read_ports(value, service.ports);
  if (field == "loadBalancerSourceRanges") read_source_ranges(value, service);
  if (field == "externalTrafficPolicy") service.external_policy_local = value.text() == "Local";
  if (field == "internalTrafficPolicy") service.internal_policy_local = value.text() == "Local";
  if (field == "healthCheckNodePort") service.health_check_port = read_port_number(value);
  // The API server fills this in exactly when sessionAffinity is ClientIP.
  if (field == "sessionAffinityConfig") {
    value.field("clientIP", [&](JsonValue client) {
      client.field("timeoutSeconds", [&](JsonValue seconds) {
        service.affinity_seconds = static_cast<int>(seconds.integer());
      });
    });
  }
}

void read_hints(JsonValue hints, Endpoint& endpoint) {
  hints.fields([&](std::string_view kind, JsonValue list) {
    if (kind != "forZones" && kind != "forNodes") return;
    std::vector<Symbol> names;
    list.elements([&](JsonValue hint) {
      hint.field("name", [&](JsonValue name) { names.emplace_back(name.text()); });
    });
    (kind == "forZones" ? endpoint.for_zones : endpoint.for_nodes) = std::move(names);
  });
}

void read_endpoint(JsonValue item, std::vector<Endpoint>& endpoints) {
  Endpoint endpoint;
  std::string_view first_address;
  item.fields([&](std::string_view field, JsonValue value) {
    if (field == "addresses") {
      value.elements([&](JsonValue address) {
        if (first_address.empty()) first_address = address.text();
      });
    }
    if (field == "nodeName") endpoint.node = value.text();
    if (field == "hints") read_hints(value, endpoint);
    if (field != "conditions") return;
    value.fields([&](std::string_view condition, JsonValue state) {
      if (state.type() == JsonValue::Type::null) return;
      if (condition == "ready") endpoint.ready = state.boolean();
      if (condition == "serving") endpoint.serving = state.boolean();
      if (condition == "terminating") endpoint.terminating = state.boolean();
    });
  });
  // A slice of type FQDN has names here.
  if (const auto address = IpAddress::parse(first_address)) {
    endpoint.address = *address;
    endpoints.push_back(std::move(endpoint));
  }
}

}  // namespace

Service Service::read(JsonValue object, kube::Head& head) {
  Service service;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "creationTimestamp") service.created = value.text();
    note_ignored(section, field, value, service.ignored);
    if (section == "spec") read_service_spec(field, value, service);
    if (section == "status" && field == "loadBalancer") {
      value.field("ingress", [&](JsonValue list) { read_ingress(list, service); });
    }
  });
  service.uid = head.uid;
  return service;
}

ServiceCidr ServiceCidr::read(JsonValue object, kube::Head& head) {
  ServiceCidr cidr;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "spec" && field == "cidrs")
      value.elements([&](JsonValue range) { cidr.ranges.push_back(Subnet::from(range.text()).network()); });
  });
  return cidr;
}

EndpointSlice EndpointSlice::read(JsonValue object, kube::Head& head) {
  EndpointSlice slice;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "labels") {
      value.field("kubernetes.io/service-name", [&](JsonValue name) { slice.service = name.text(); });
    }
    if (field == "ports") read_ports(value, slice.ports);
    if (field == "endpoints") value.elements([&](JsonValue item) { read_endpoint(item, slice.endpoints); });
  });
  slice.endpoints.shrink_to_fit();
  return slice;
}

}  // namespace ovenbird::network
