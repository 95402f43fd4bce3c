#include "inspect/places.hpp"

#include "inspect/workloads.hpp"
#include "network/api/annotations.hpp"

namespace ovenbird::inspect {
namespace {

// By the names that kubectl takes.
const kube::Resource* kind_named(const std::string& word) {
  const std::map<std::string_view, const kube::Resource*> short_names{
      {"po", &kube::kPods},    {"svc", &kube::kServices}, {"no", &kube::kNodes}, {"deploy", &kDeployments},
      {"sts", &kStatefulSets}, {"ds", &kDaemonSets},      {"rs", &kReplicaSets}, {"job", &kJobs}};
  for (const auto& [short_name, kind] : short_names) {
    if (word == short_name || word == kind->plural || word == lower_case(kind->kind)) return kind;
  }
  return nullptr;
}

// A ready one if there is one, since that is what clients reach.
End pod_of_workload(Session& session, const kube::Resource& kind, const Document& workload) {
  std::vector<Document> pods =
      session.list(kube::kPods, workload.name_space(), read_selector(workload["spec"]["selector"]).str());
  if (pods.empty()) fail("the {} {}/{} has no pod", kind.kind, workload.name_space(), workload.name());
  return pod_end(std::ranges::max(pods, {}, [](const Document& pod) {
    return std::tuple(pod["status"]["phase"].text() == "Running", !pod.is_ending(), pod.is("Ready"));
  }));
}

End service_end(const Document& service) {
  return {&kube::kServices, service, parse_addresses(service["spec"]["clusterIPs"].items())};
}

Document find_service(Session& session, std::string_view name_space, std::string_view name) {
  try {
    return session.find(kube::kServices, std::string(name_space), std::string(name));
  } catch (const kube::ApiError& error) {
    if (error.status != kube::kForbidden) throw;
    return {};
  }
}

// A pod's resolver tries [HOST.]SERVICE[.NAMESPACE[.svc[.DOMAIN]]] before any other meaning.
End named_end(Session& session, const std::string& name, const std::string& home) {
  std::vector<std::string_view> labels = split(name, '.');
  const auto svc = std::ranges::find(labels, "svc");
  const bool is_qualified = svc != labels.end() && svc - labels.begin() >= 2;
  if (is_qualified) labels.erase(svc, labels.end());
  if (labels.size() == 1) return service_end(session.get(kube::kServices, home, std::string(labels[0])));
  if (labels.size() == 2 && is_qualified)
    return service_end(session.get(kube::kServices, std::string(labels[1]), std::string(labels[0])));
  if (const Document service = labels.size() == 2 ? find_service(session, labels[1], labels[0]) : Document())
    return service_end(service);
  const Document headless = labels.size() <= 3
                                ? find_service(session, labels.size() == 3 ? labels[2] : home, labels[1])
                                : Document();
  return headless["spec"]["clusterIP"].text() == "None"
             ? backend_of(session, headless, std::string(labels[0])).end
             : End();
}

// A port's name may have any character.
End neutron_end(Session& session, std::string name) {
  End end{&kNeutronPorts};
  if (const auto colon = name.rfind(':');
      colon != std::string::npos && parse_integer(name.substr(colon + 1), 0, 99999)) {
    end.port = name.substr(colon + 1);
    name.erase(colon);
  }
  end.secondary = find_neutron_port(session, name);
  end.addresses = end.secondary->addresses();
  if (end.addresses.empty()) fail("the {} has no address", end.words());
  return end;
}

End object_end(Session& session, const std::string& text, const std::vector<std::string_view>& parts) {
  const kube::Resource* kind = parts.empty() ? nullptr : kind_named(lower_case(parts[0]));
  const bool is_node = kind == &kube::kNodes;
  if (kind == nullptr || parts.size() < 2 || parts.size() > (is_node ? 2U : 3U) ||
      !std::ranges::all_of(parts, [](auto part) { return network::is_plain_name(part) && part[0] != '.'; })) {
    fail(
        "{} is none of pod/NAME, deploy/NAME, svc/NAME, node/NAME, port/NAME, a DNS name and an IP address, each with or without :PORT",
        quote(text));
  }
  const std::string name_space = is_node             ? ""
                                 : parts.size() == 3 ? std::string(parts[1])
                                                     : session.name_space();
  const Document object = session.get(*kind, name_space, std::string(parts.back()));
  if (is_node) return {kind, object, addresses_of_node(object)};
  if (kind == &kube::kServices) return service_end(object);
  return kind == &kube::kPods ? pod_end(object) : pod_of_workload(session, *kind, object);
}

}  // namespace

std::string End::words() const {
  if (kind == &kNeutronPorts) return "port " + secondary.value_or(SecondaryPort()).title;
  if (kind == nullptr) return name.empty() ? addresses.front().str() : name;
  return fmt::format("{} {}", kind == &kube::kServices ? "Service" : lower_case(kind->kind),
                     kube::Key{object.name_space(), object.name()}.str());
}

End read_end(Session& session, const std::string& text, const std::string& home) {
  if (const auto address = SocketAddress::parse(text))
    return {nullptr, {}, {address->address}, std::to_string(address->port)};
  if (const auto address = IpAddress::parse(text)) return {nullptr, {}, {*address}};

  if (text.starts_with("port/")) return neutron_end(session, text.substr(text.find('/') + 1));
  const auto colon = text.find(':');
  const std::string stem = lower_case(text.substr(0, colon));
  const bool is_name = is_made_of(stem, "-.") && std::ranges::any_of(stem, ::isalpha) &&
                       !stem.starts_with('.') && !stem.contains("..") && text.rfind(':') == colon;
  End end = is_name ? named_end(session, stem, home)
                    : object_end(session, text, split(std::string_view(text).substr(0, colon), '/'));
  if (is_name) end.name = stem;
  if (colon != std::string::npos) end.port = text.substr(colon + 1);
  return end;
}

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

Backend backend_of(Session& session, const Document& service, const std::string& wanted) {
  const std::string name_space = service.name_space();
  for (const Document& slice :
       session.list(kube::kEndpointSlices, name_space, "kubernetes.io/service-name=" + service.name())) {
    for (const Document& endpoint : slice["endpoints"].items()) {
      const std::vector<IpAddress> addresses = parse_addresses(endpoint["addresses"].items());
      if (!endpoint["conditions"]["ready"].flag(true) || addresses.empty() ||
          (!wanted.empty() && wanted != endpoint["hostname"].text() && wanted != addresses.front().str()))
        continue;
      const Document target = endpoint["targetRef"];
      if (target["kind"].text() != "Pod") return {{nullptr, {}, addresses}, slice["ports"]};
      return {pod_end(session.get(kube::kPods, name_space, target["name"].text())), slice["ports"]};
    }
  }
  fail("the Service {}/{} has no ready pod{}", name_space, service.name(),
       wanted.empty() ? "" : " " + wanted);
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

Document node_with(Session& session, const IpAddress& address) {
  for (const Document& node : session.nodes()) {
    if (contains(addresses_of_node(node), address)) return node;
  }
  return {};
}

Document node_with_subnet_of(Session& session, const IpAddress& address) {
  for (const Document& node : session.nodes()) {
    for (const std::string& text : ovn_annotation(node, "node-subnets")["default"].texts()) {
      if (const auto subnet = Subnet::parse(text); subnet && subnet->contains(address)) return node;
    }
  }
  return {};
}

Document pod_with(Session& session, const IpAddress& address) {
  const Document node = node_with_subnet_of(session, address);
  if (!node) return {};
  for (const Document& pod :
       session.list(kube::kPods, {}, {},
                    "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + node.name())) {
    if (contains(addresses_of_pod(pod), address)) return pod;
  }
  return {};
}

std::vector<Document> ports_of_pod(const Document& pod) {
  std::vector<Document> ports;
  for (const char* list : {"containers", "initContainers"}) {
    for (const Document& container : pod["spec"][list].items()) append(ports, container["ports"].items());
  }
  return ports;
}

kube::Selector read_selector(const Document& selector) {
  kube::Selector found;
  JsonParser().parse(json::serialize(selector.object()),
                     [&](JsonValue value) { found = kube::Selector::read(value); });
  return found;
}

}  // namespace ovenbird::inspect
