#include "inspect/ends.hpp"

#include "base/containers.hpp"
#include "host/dns_message.hpp"
#include "inspect/secondary_ends.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::uint16_t kSourcePort = 49152;
constexpr std::uint16_t kUsualPort = 80;

// An address of a node or of a pod stands for that, and a Service for one of its pods.
End as_source(Session& session, End end) {
  if (end.kind == &kube::kServices) end = backend_of(session, end.object).end;
  if (end.kind != nullptr) return end;
  if (end.addresses.empty()) fail("a trace cannot start at the name {}; give its address", end.name);
  const IpAddress address = end.addresses.front();
  if (const Document node = node_with(session, address)) return {&kube::kNodes, node, {address}};
  if (const Document pod = pod_with(session, address)) return {&kube::kPods, pod, {address}};
  if (const Document node = node_with_subnet_of(session, address))
    fail("no pod on {} has the address {}", node.name(), address);
  return end;
}

// The agent asks the cluster's DNS, so that the answer is the one that a pod gets.
void look_up(Session& session, const End& from, End& to) {
  if (from.kind == nullptr || from.kind == &kNeutronPorts)
    fail("{} is no Service, and from the outside a trace has to go to an address", to.name);
  const Document node = from.kind == &kube::kNodes
                            ? from.object
                            : session.get(kube::kNodes, {}, from.object["spec"]["nodeName"].text());
  to.addresses = parse_addresses(session.ask(node, {{"resolve", to.name}})["addresses"].items());
  if (to.addresses.empty()) fail("the cluster's DNS has no address for {}", to.name);
}

Family common_family(const End& from, const End& to, const std::optional<Family>& wanted) {
  for (const End* end : {&from, &to}) {
    if (wanted && first_of(end->addresses, *wanted) == nullptr)
      fail("{} has no {} address", end->words(), family_name(*wanted));
  }
  for (const IpAddress& address : to.addresses) {
    if (first_of(from.addresses, wanted.value_or(address.family())) != nullptr)
      return wanted.value_or(address.family());
  }
  fail("{} and {} have no address family in common", from.words(), to.words());
}

// The declared ports that the end names, one for each protocol, TCP first. None for a number that is not
// declared, which is traced all the same.
std::vector<Document> declared_ports(const End& to, const std::string& protocol) {
  std::vector<Document> ports = to.object["spec"]["ports"].items();
  append(ports, ports_of_pod(to.object));
  const auto number = [](const Document& port) {
    return std::to_string(port["port"].otherwise(port["containerPort"]).number());
  };
  const std::string all = join(ports, ", ", [&](const Document& port) {
    return fmt::format("{}/{}{}", number(port), port["protocol"].text(),
                       port["name"] ? " " + port["name"].text() : "");
  });
  std::erase_if(ports, [&](const Document& port) {
    return (!protocol.empty() && lower_case(port["protocol"].text()) != protocol) ||
           (!to.port.empty() && to.port != number(port) && to.port != port["name"].text());
  });
  const bool is_service = to.kind == &kube::kServices;
  const bool is_ambiguous = is_service && std::ranges::any_of(ports, [&](const Document& port) {
                              return number(port) != number(ports[0]);
                            });
  if (is_ambiguous) fail("the {} has several ports; add one of them after a colon: {}", to.words(), all);
  if (ports.empty() && !parse_integer(to.port, 1, 65535) && (is_service || !to.port.empty()))
    fail("{} has no such port{}", to.words(),
         all.empty() ? "; give a number from 1 to 65535" : ", only " + all);
  const auto protocol_of = [](const Document& port) { return parse_protocol(port["protocol"].text()); };
  std::ranges::stable_sort(ports, {}, protocol_of);
  const std::string first = ports.empty() ? "" : number(ports.front());
  std::erase_if(ports, [&](const Document& port) { return number(port) != first; });
  ports.erase(std::ranges::unique(ports, {}, protocol_of).begin(), ports.end());
  return ports;
}

// DNS gives the address of a backend, and no one translates the port. So a port's name stands for the
// backend's number.
End behind_headless(Session& session, const End& service, const TraceOptions& options,
                    const std::string& home) {
  const std::string wanted =
      options.backend.empty() ? "" : read_end(session, options.backend, home).addresses.at(0).str();
  auto [end, ports] = backend_of(session, service.object, wanted);
  end.port = service.port;
  if (parse_integer(service.port, 1, 65535) || ports.items().empty()) return end;
  const std::string name = declared_ports(service, options.protocol).at(0)["name"].text();
  for (const Document& port : ports.items()) {
    if (port["name"].text() == name) end.port = std::to_string(port["port"].number());
  }
  return end;
}

Document entry_node(Session& session, const TraceOptions& options, const End& to) {
  if (!options.via.empty()) return session.get(kube::kNodes, {}, options.via);
  if (to.kind == &kube::kPods) return session.get(kube::kNodes, {}, to.object["spec"]["nodeName"].text());
  if (const Document node = node_with(session, to.addresses.front())) return node;
  for (const Document& node : session.nodes()) {
    if (node.is("Ready") && ovn_annotation(node, "host-cidrs")) return node;
  }
  fail("no node is ready to take the packet in");
}

// From the outside, a Service is reached by its load balancer, an external IP or a node port.
SocketAddress service_entry(const End& service, const Document& port, const Document& node,
                            SocketAddress inside) {
  for (const Document& list :
       {service.object["status"]["loadBalancer"]["ingress"], service.object["spec"]["externalIPs"]}) {
    const std::vector<IpAddress> addresses = parse_addresses(list.items());
    if (const IpAddress* address = first_of(addresses, inside.family())) return {*address, inside.port};
  }
  const std::vector<IpAddress> addresses = addresses_of_node(node);
  const IpAddress* address = first_of(addresses, inside.family());
  if (!port["nodePort"] || address == nullptr)
    fail("the {} has no load balancer IP, external IP or node port for that, so the outside cannot reach it",
         service.words());
  return {*address, static_cast<std::uint16_t>(port["nodePort"].number())};
}

std::vector<Document> ports_to_trace(const End& to, const std::string& protocol) {
  std::vector<Document> ports = protocol == "icmp" ? std::vector<Document>() : declared_ports(to, protocol);
  if (!ports.empty()) return ports;
  const std::int64_t number = parse_integer(to.port, 1, 65535).value_or(kUsualPort);
  const auto add = [&](std::string_view name) {
    ports.emplace_back(json::object{{"protocol", name}, {"port", number}});
  };
  add(protocol.empty() ? "tcp" : protocol);
  if (protocol.empty() && number == host::kDnsPort) add("udp");
  return ports;
}

void find_start(Session& session, const TraceOptions& options, const End& from, const End& to,
                TraceStart& start) {
  if (from.kind == nullptr) {
    start.arrival.way = Arrival::Way::wire;
    start.node = entry_node(session, options, to);
  } else if (!options.via.empty()) {
    fail("--via is for a packet from the outside, and the {} is inside", from.words());
  } else if (from.secondary) {
    start_at_port(session, from, to, !options.network.empty(), start);
  } else if (from.kind == &kube::kNodes) {
    start.node = from.object;
  } else {
    start.node = session.get(kube::kNodes, {}, from.object["spec"]["nodeName"].text());
    if (!from.object["spec"]["hostNetwork"].flag()) start.arrival.way = Arrival::Way::pod;
  }
  if (from.kind == &kube::kPods)
    start.arrival.pod = kube::Key{from.object.name_space(), from.object.name()}.str();
}

}  // namespace

std::vector<TraceStart> resolve_ends(Session& session, const TraceOptions& options) {
  const End given = read_end(session, options.from, session.name_space());
  End from = as_source(session, given);
  const std::string home = from.kind == &kube::kPods ? from.object.name_space() : session.name_space();
  End to = read_end(session, options.to, home);
  TraceStart common{.from = from.words(), .to = to.words(), .name = to.name};
  if (from.kind == &kube::kPods) common.client = from.object;
  if (to.kind == &kube::kServices) {
    common.service = to.object;
    if (common.name.empty()) common.name = fmt::format("{}.{}", to.object.name(), to.object.name_space());
  }
  if (const std::string alias = to.object["spec"]["externalName"].text(); !alias.empty()) {
    to = {.port = to.port, .name = alias};
    common.service = {};
    common.to += ", a name for " + alias;
  } else if (to.kind == &kube::kServices && to.addresses.empty()) {
    to = behind_headless(session, to, options, home);
    common.to = fmt::format("{}, by the headless {}", to.words(), common.to);
  }
  if (to.kind == nullptr && to.addresses.empty()) look_up(session, from, to);
  choose_interfaces(session, options.network, from, to);
  common.is_to_service = to.kind == &kube::kServices;

  const Family family = common_family(from, to, options.family);
  Arrival& arrival = common.arrival;
  arrival.packet = {options.protocol, {*first_of(from.addresses, family)}, {*first_of(to.addresses, family)}};
  find_start(session, options, from, to, common);
  // A host chooses its source by its routes.
  if (arrival.way == Arrival::Way::host && given.kind != nullptr)
    arrival.packet.source.address = IpAddress(family);
  if (!options.backend.empty()) {
    const End backend = read_end(session, options.backend, home);
    const IpAddress* address = first_of(backend.addresses, family);
    if (address == nullptr) fail("{} has no {} address", backend.words(), family_name(family));
    arrival.backend = *address;
  }

  return transformed(ports_to_trace(to, options.protocol), [&](const Document& port) {
    TraceStart start = common;
    Packet& packet = start.arrival.packet;
    packet.protocol = lower_case(port["protocol"].text());
    if (packet.has_ports()) {
      packet.source.port =
          static_cast<std::uint16_t>(parse_integer(given.port, 1, 65535).value_or(kSourcePort));
      packet.destination.port =
          static_cast<std::uint16_t>(port["port"].otherwise(port["containerPort"]).number());
    }
    if (from.kind != nullptr) return start;
    if (to.kind == &kube::kServices)
      packet.destination = service_entry(to, port, start.node, packet.destination);
    start.arrival.link = packet.destination.address;
    return start;
  });
}

}  // namespace ovenbird::inspect
