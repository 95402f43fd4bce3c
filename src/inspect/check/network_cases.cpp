#include "inspect/check/network_cases.hpp"

#include "inspect/secondary_ports.hpp"
#include "network/api/multi_network_policy.hpp"

namespace ovenbird::inspect {

json::object NetworkCases::annotations(const Fixtures& fixtures) {
  return {{network::kNetworksAnnotation, fixtures.name("layer2") + "," + fixtures.name("layer3")}};
}

void NetworkCases::create() {
  // From RFC 2544's range for benchmarks.
  const auto specs = {
      R"({"topology": "Layer2", "layer2": {"role": "Secondary", "subnets": ["198.19.248.0/24"]}})",
      R"({"topology": "Layer3", "layer3": {"role": "Secondary", "subnets": [{"cidr": "198.19.252.0/22"}]}})"};
  for (const char* text : specs) {
    const json::object spec = parse_object(text);
    const Document made = unless_refused(no_networks_, "a UserDefinedNetwork is", [&] {
      return fixtures_.add(network::kUserNetworks, fixtures_.name(lower_case(find_text(spec, {"topology"}))),
                           {{"spec", spec}});
    });
    const auto is_settled = [&] {
      const Document created =
          session_.find(network::kUserNetworks, made.name_space(), made.name()).condition("NetworkCreated");
      if (created["status"].text() == "False")
        no_networks_ = "its own network is refused: " + created["message"].text();
      return static_cast<bool>(created);
    };
    if (made) Fixtures::await(is_settled, 10s);
  }
  if (!no_networks_.empty()) return;

  json::object policy = parse_object(fmt::format(
      R"({{"metadata": {{"annotations": {{"k8s.v1.cni.cncf.io/policy-for": "{0}"}}}}, "spec": {{"policyTypes": ["Ingress"],
           "ingress": [{{"from": [{{"podSelector": {{}}}}], "ports": [{{"port": {1}}}, {{"port": {1}, "protocol": "UDP"}}]}}]}}}})",
      fixtures_.name("layer2"), setup_.port));
  operators::object_at(policy, "spec")["podSelector"] = fixtures_.selector("attached");
  unless_refused(no_policy_, "a MultiNetworkPolicy is", [&] {
    return fixtures_.add(network::kMultiNetworkPolicies, fixtures_.name("attached"), policy);
  });
  server_ = fixtures_.add_pod({.suffix = "attached",
                               .node = there_.name(),
                               .annotations = annotations(fixtures_),
                               .is_on_any_address = true});
}

std::vector<Case> NetworkCases::plan() {
  std::string failure;
  std::vector<SecondaryPort> ports(2);
  if (server_) {
    server_ = fixtures_.await_pods({server_}).front();
    failure = pod_problem(session_, server_);
    if (failure.empty()) ports = secondary_ports_of(session_, server_);
    if (ports.size() != 2) failure = "it lacks an interface";
  }
  const std::string here = setup_.test_nodes.front().node.name();
  if (!failure.empty())
    return {{.flow = "Pod",
             .title = "A pod starts on secondary networks",
             .client = there_.name(),
             .outcome = {failure}}};

  const auto at = [&](const SecondaryPort& port) {
    return SocketAddress{address_in(port.addresses(), Family::v4), setup_.port};
  };
  const SocketAddress shut{at(ports[0]).address, static_cast<std::uint16_t>(setup_.port ^ 1)};
  const auto planned = [&](const char* flow, const char* title, Attempt attempt, const std::string& skipped) {
    attempt.name = server_.name();
    return Case{flow, title, here, there_.name(), std::move(attempt), Role::networks, skipped};
  };
  using enum Attempt::Kind;
  return {
      planned("S1", "Pod to pod on a layer2 network", {exchange, at(ports[0])}, no_networks_),
      planned("S2", "Pod to pod on a layer3 network", {exchange, at(ports[1])}, no_networks_),
      planned("S3", "A MultiNetworkPolicy denies", {.kind = denied, .target = shut, .control = at(ports[0])},
              no_networks_.empty() ? no_policy_ : no_networks_)};
}

}  // namespace ovenbird::inspect
