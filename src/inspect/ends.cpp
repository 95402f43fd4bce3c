#include "inspect/ends.hpp"

#include "base/containers.hpp"
#include "network/api/annotations.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::uint16_t kSourcePort = 49152;
constexpr std::uint16_t kUsualPort = 80;

struct End {
  const kube::Resource* kind = nullptr;  // None for a bare address.
  Document object;
  std::vector<IpAddress> addresses;
  std::string port;  // A number or a name.

  std::string words() const {
    if (kind == nullptr) return addresses.front().str();
    return fmt::format("{} {}",
                       kind == &kube::kPods    ? "pod"
                       : kind == &kube::kNodes ? "node"
                                               : "Service",
                       kube::Key{object.name_space(), object.name()}.str());
  }
};

End pod_end(const Document& pod) {
  End end{&kube::kPods, pod, addresses_of_pod(pod)};
  const std::string phase = pod["status"]["phase"].text();
  if (phase == "Succeeded" || phase == "Failed")
    fail("the {} has ended, and has no address any more", end.words());
  if (end.addresses.empty()) {
    fail("the {} has no address yet: it is {}; see kubectl describe", end.words(),
         pod["spec"]["nodeName"] ? "still starting on " + pod["spec"]["nodeName"].text() : "not scheduled");
  }
  return end;
}

std::vector<IpAddress> parse_addresses(const std::vector<Document>& texts) {
  std::vector<IpAddress> addresses;
  for (const Document& text : texts) {
    // A load balancer in the mode Proxy sends to a node port, and the nodes do not know its address.
    const auto address = IpAddress::parse(text["ip"].otherwise(text).text());
    if (address && text["ipMode"].text() != "Proxy") addresses.push_back(*address);
  }
  return addresses;
}

End read_end(Session& session, const std::string& text) {
  if (const auto address = SocketAddress::parse(text))
    return {nullptr, {}, {address->address}, std::to_string(address->port)};
  if (const auto address = IpAddress::parse(text)) return {nullptr, {}, {*address}};

  const auto colon = text.find(':');
  const std::vector<std::string_view> parts = split(std::string_view(text).substr(0, colon), '/');
  const std::string word = parts.empty() ? "" : lower_case(parts[0]);
  const kube::Resource* kind = contains(std::array{"pod", "pods", "po"}, word)            ? &kube::kPods
                               : contains(std::array{"svc", "service", "services"}, word) ? &kube::kServices
                               : contains(std::array{"node", "nodes", "no"}, word)        ? &kube::kNodes
                                                                                          : nullptr;
  const bool is_node = kind == &kube::kNodes;
  if (kind == nullptr || parts.size() < 2 || parts.size() > (is_node ? 2U : 3U) ||
      !std::ranges::all_of(parts, [](auto part) { return network::is_plain_name(part) && part[0] != '.'; })) {
    fail("{} is none of pod/NAME, svc/NAME, node/NAME and an IP address, each with or without :PORT",
         quote(text));
  }
  const std::string name_space = is_node             ? ""
                                 : parts.size() == 3 ? std::string(parts[1])
                                                     : session.name_space();
  const Document object = session.get(*kind, name_space, std::string(parts.back()));
  End end = kind == &kube::kPods ? pod_end(object)
                                 : End{kind, object,
                                       is_node ? addresses_of_node(object)
                                               : parse_addresses(object["spec"]["clusterIPs"].items())};
  if (colon != std::string::npos) end.port = text.substr(colon + 1);
  return end;
}

// A trace from a Service starts at one of its pods.
End ready_pod_of(Session& session, const End& service) {
  const std::string name_space = service.object.name_space();
  for (const Document& slice : session.list(kube::kEndpointSlices, name_space,
                                            "kubernetes.io/service-name=" + service.object.name())) {
    for (const Document& endpoint : slice["endpoints"].items()) {
      if (endpoint["conditions"]["ready"].flag(true) && endpoint["targetRef"]["kind"].text() == "Pod")
        return pod_end(session.get(kube::kPods, name_space, endpoint["targetRef"]["name"].text()));
    }
  }
  fail("the {} has no ready pod to trace from", service.words());
}

// An address of a node or of a pod stands for that.
End as_source(Session& session, End end) {
  if (end.kind == &kube::kServices) return ready_pod_of(session, end);
  if (end.kind != nullptr) return end;
  const IpAddress address = end.addresses.front();
  if (const Document node = node_with(session, address)) return {&kube::kNodes, node, {address}};
  for (const Document& node : session.nodes()) {
    const auto has_address = [&](const std::string& text) {
      const auto subnet = Subnet::parse(text);
      return subnet && subnet->contains(address);
    };
    if (std::ranges::none_of(ovn_annotation(node, "node-subnets")["default"].texts(), has_address)) continue;
    for (const Document& pod :
         session.list(kube::kPods, {}, {},
                      "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + node.name())) {
      if (contains(addresses_of_pod(pod), address)) return {&kube::kPods, pod, {address}};
    }
    fail("no pod on {} has the address {}", node.name(), address);
  }
  return end;
}

Family common_family(const End& from, const End& to, const std::optional<Family>& wanted) {
  if (to.kind == &kube::kServices && to.addresses.empty()) {
    const std::string alias = to.object["spec"]["externalName"].text();
    fail("the {} {}", to.words(),
         alias.empty() ? "is headless and has no address of its own; trace to one of its pods"
                       : fmt::format("is only a DNS name for {}; trace to its address", quote(alias)));
  }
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

// The declared port that the end names. Absent for a number that is not declared, which is traced all the
// same.
Document declared_port(const End& to, const std::string& protocol) {
  std::vector<Document> ports = to.object["spec"]["ports"].items();
  for (const Document& each : to.object["spec"]["containers"].items()) append(ports, each["ports"].items());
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
  const auto tcp =
      std::ranges::find(ports, "TCP", [](const Document& port) { return port["protocol"].text(); });
  return tcp != ports.end() ? *tcp : ports.empty() ? Document() : ports.front();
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

}  // namespace

Document node_with(Session& session, const IpAddress& address) {
  for (const Document& node : session.nodes()) {
    if (contains(addresses_of_node(node), address)) return node;
  }
  return {};
}

TraceStart resolve_ends(Session& session, const TraceOptions& options) {
  const End given = read_end(session, options.from);
  const End to = read_end(session, options.to);
  const End from = as_source(session, given);
  const Family family = common_family(from, to, options.family);

  TraceStart trace_start{
      .from = from.words(), .to = to.words(), .is_to_service = to.kind == &kube::kServices};
  Arrival& arrival = trace_start.arrival;
  Packet& packet = arrival.packet;
  packet = {options.protocol, {*first_of(from.addresses, family)}, {*first_of(to.addresses, family)}};
  Document port;
  if (packet.has_ports()) {
    port = declared_port(to, options.protocol);
    packet.protocol = lower_case(port["protocol"].text(options.protocol.empty() ? "tcp" : options.protocol));
    packet.source.port =
        static_cast<std::uint16_t>(parse_integer(given.port, 1, 65535).value_or(kSourcePort));
    packet.destination.port =
        static_cast<std::uint16_t>(port["port"]
                                       .otherwise(port["containerPort"])
                                       .number(parse_integer(to.port, 1, 65535).value_or(kUsualPort)));
  }

  if (from.kind == nullptr) {
    arrival.way = Arrival::Way::wire;
    trace_start.node = entry_node(session, options, to);
    if (to.kind == &kube::kServices)
      packet.destination = service_entry(to, port, trace_start.node, packet.destination);
    arrival.link = packet.destination.address;
  } else if (!options.via.empty()) {
    fail("--via is for a packet from the outside, and the {} is inside", from.words());
  } else if (from.kind == &kube::kNodes) {
    trace_start.node = from.object;
  } else {
    trace_start.node = session.get(kube::kNodes, {}, from.object["spec"]["nodeName"].text());
    if (!from.object["spec"]["hostNetwork"].flag()) arrival.way = Arrival::Way::pod;
    arrival.pod = kube::Key{from.object.name_space(), from.object.name()}.str();
  }
  // A host chooses its source by its routes.
  if (arrival.way == Arrival::Way::host && given.kind != nullptr) packet.source.address = IpAddress(family);

  if (!options.backend.empty()) {
    const End backend = read_end(session, options.backend);
    const IpAddress* address = first_of(backend.addresses, family);
    if (address == nullptr) fail("{} has no {} address", backend.words(), family_name(family));
    arrival.backend = *address;
  }
  return trace_start;
}

}  // namespace ovenbird::inspect
