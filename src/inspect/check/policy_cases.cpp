#include "inspect/check/policy_cases.hpp"

#include "network/api/annotations.hpp"
#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_qos.hpp"

namespace ovenbird::inspect {
namespace {

using network::kAdminNetworkPolicies;
using network::kBaselineAdminNetworkPolicies;
using network::kClusterNetworkPolicies;
using network::kEgressFirewalls;
using network::kEgressQoses;

// Each case has a port of its own, at this distance from the probes'.
enum Offset { kByCluster = 2, kByAdmin, kPassed, kByBaseline, kByFirewall, kByName };

constexpr int kDscp = 10;
constexpr const char* kLogFlow = "C9";
constexpr const char* kUsualDomain = "svc.cluster.local";

IpAddress group_of(Family family) {
  return IpAddress::from(by_family(family, "239.255.11.29", "ff35::b1:bd"));
}

json::object with(std::string_view key, json::value value) {
  json::object object;
  object[key] = std::move(value);
  return object;
}

json::array only(const json::value& item) { return json::array(1, item); }

// As the agent has it.
std::string host_network_namespace(const Document& agent_pod) {
  constexpr std::string_view kFlag = "--host-network-namespace=";
  std::string name = network::NodeConfig().host_network_namespace;
  for (const Document& container : agent_pod["spec"]["containers"].items()) {
    for (const std::string& argument : container["args"].texts()) {
      if (argument.starts_with(kFlag)) name = argument.substr(kFlag.size());
    }
  }
  return name;
}

}  // namespace

bool uses_multicast(Session& session) {
  try {
    return std::ranges::any_of(session.list(kube::kNamespaces), [](const Document& each) {
      return each.annotation(network::kMulticastEnabled) == "true";
    });
  } catch (const kube::ApiError& error) {
    if (error.status != kube::kForbidden) throw;
    return false;
  }
}

PolicyCases::PolicyCases(Session& session, Fixtures& fixtures, const TestSetup& setup, bool has_multicast)
    : session_(session),
      fixtures_(fixtures),
      setup_(setup),
      has_multicast_(has_multicast && fixtures.owns_namespace()) {}

std::uint16_t PolicyCases::port(int offset) const {
  return static_cast<std::uint16_t>(setup_.port + (setup_.port < UINT16_MAX - kByName ? offset : -offset));
}

void PolicyCases::create() {
  create_cluster_policies();
  create_namespaced();
  guarded_ = fixtures_.add_pod(
      {.suffix = "guarded",
       .node = there_.node.name(),
       .groups = has_multicast_ ? transformed(setup_.families, group_of) : std::vector<IpAddress>()});
  fixtures_.add_service("headless", there_.server, with("clusterIP", "None"));
}

void PolicyCases::create_cluster_policies() {
  const json::object subject = with("pods", {{"namespaceSelector", fixtures_.namespace_selector()},
                                             {"podSelector", fixtures_.selector("policies")}});
  const json::object own_pods = with("namespaces", fixtures_.namespace_selector());
  const auto create = [&](const kube::Resource& kind, const std::string& name, json::object spec,
                          json::object metadata = {}) {
    spec["subject"] = subject;
    unless_refused(missing_[kind.kind], fmt::format("a {} is", kind.kind), [&] {
      return fixtures_.add(kind, name, {{"metadata", metadata}, {"spec", spec}}, false);
    });
  };
  const auto rule = [&](const char* action, Offset offset, const json::object& peer) -> json::object {
    return {{"action", action},
            {"to", only(peer)},
            {"protocols", only(with("tcp", with("destinationPort", with("number", port(offset)))))}};
  };
  const auto old_rule = [&](const char* action, Offset offset) -> json::object {
    return {{"action", action},
            {"to", only(own_pods)},
            {"ports", only(with("portNumber", {{"protocol", "TCP"}, {"port", port(offset)}}))}};
  };
  const json::object names =
      with("domainNames", only(json::string(fmt::format("*.{}.{}", fixtures_.name_space(), kUsualDomain))));
  json::array rules{rule("Deny", kByCluster, own_pods), rule("Deny", kByName, own_pods)};
  // Its CRD from the standard channel has no names.
  json::array with_names = rules;
  with_names.insert(with_names.begin() + 1, rule("Accept", kByName, names));
  const json::object logged = with("annotations", with(network::kAclLogging, R"({"deny": "info"})"));
  create(kClusterNetworkPolicies, policy_name(), {{"tier", "Admin"}, {"priority", 0}, {"egress", with_names}},
         logged);
  missing_["names"] = std::exchange(missing_[kClusterNetworkPolicies.kind], {});
  if (!missing_["names"].empty())
    create(kClusterNetworkPolicies, policy_name(), {{"tier", "Admin"}, {"priority", 0}, {"egress", rules}},
           logged);
  create(kAdminNetworkPolicies, policy_name(),
         {{"priority", 0},
          {"egress",
           json::array{old_rule("Deny", kByAdmin), old_rule("Pass", kPassed), old_rule("Deny", kPassed)}}});
  create(kBaselineAdminNetworkPolicies, network::kOnlyName,
         with("egress", only(old_rule("Deny", kByBaseline))));
}

void PolicyCases::create_namespaced() {
  const auto create = [&](const kube::Resource& kind, const std::string& name, const json::object& spec) {
    unless_refused(missing_[kind.kind], fmt::format("its {} is", kind.kind),
                   [&] { return fixtures_.add(kind, name, with("spec", spec)); });
  };
  create(kEgressFirewalls, network::kOnlyName,
         with("egress", only({{"type", "Deny"},
                              {"to", with("nodeSelector", json::object())},
                              {"ports", only({{"protocol", "TCP"}, {"port", port(kByFirewall)}})}})));
  create(kEgressQoses, network::kOnlyName,
         with("egress", only({{"dscp", kDscp}, {"podSelector", fixtures_.selector("policies")}})));

  const std::string hosts = host_network_namespace(session_.agent_pods().front());
  json::array rules;
  if (hosts.empty() || !session_.find(kube::kNamespaces, {}, hosts)) {
    no_host_namespace_ = hosts.empty() ? "it is turned off" : "there is no namespace " + hosts;
  } else {
    rules.push_back(with(
        "from", only(with("namespaceSelector",
                          with("matchLabels", with("kubernetes.io/metadata.name", json::string(hosts)))))));
  }
  create(kube::kNetworkPolicies, fixtures_.name("guarded"),
         {{"podSelector", fixtures_.selector("guarded")}, {"ingress", rules}});
}

std::vector<Case> PolicyCases::plan() {
  guarded_ = fixtures_.await_pods({guarded_}).front();
  if (const std::string problem = pod_problem(session_, guarded_); !problem.empty())
    missing_[kube::kNetworkPolicies.kind] = "its probe pod does not run: " + problem;
  std::vector<Case> cases;
  for (const Family family : setup_.families) plan_family(family, cases);
  return cases;
}

void PolicyCases::plan_family(Family family, std::vector<Case>& cases) const {
  using enum Attempt::Kind;
  const IpAddress server = address_in(addresses_of_pod(there_.server), family);
  const SocketAddress guarded{address_in(addresses_of_pod(guarded_), family), setup_.port};
  const auto add = [&](const char* flow, const char* title, Attempt::Kind kind, const SocketAddress& target,
                       std::string_view needs, const std::string& skipped = {}) -> Case& {
    Case& added = cases.emplace_back(
        Case{flow, title, here_.node.name(), there_.node.name(), {kind, target}, Role::policies});
    const std::string* missing = lookup(missing_, needs);
    added.skipped = missing != nullptr && !missing->empty() ? *missing : skipped;
    if (added.skipped.empty() && target.address.is_unspecified())
      added.skipped = fmt::format("there is no {} address to try", family_name(family));
    if (kind == denied) added.attempt.control = {server, setup_.port};
    return added;
  };
  add("C1", "A NetworkPolicy denies", denied, guarded, kube::kNetworkPolicies.kind);
  add("C2", "The host-network namespace admits a host", open, guarded, kube::kNetworkPolicies.kind,
      !no_host_namespace_.empty() ? no_host_namespace_
      : &here_ == &there_         ? "it takes a second node"
                                  : setup_.no_host_servers)
      .role = Role::host;
  add("C3", "A ClusterNetworkPolicy denies", denied, {server, port(kByCluster)},
      kClusterNetworkPolicies.kind);
  add("C4", "An AdminNetworkPolicy denies", denied, {server, port(kByAdmin)}, kAdminNetworkPolicies.kind);
  add("C5", "Pass skips a denial", open, {server, port(kPassed)}, kAdminNetworkPolicies.kind);
  add("C6", "The BaselineAdminNetworkPolicy denies", denied, {server, port(kByBaseline)},
      kBaselineAdminNetworkPolicies.kind);
  add("C7", "An EgressFirewall denies", denied,
      {address_in(addresses_of_node(there_.node), family), port(kByFirewall)}, kEgressFirewalls.kind);
  add("C8", "A DNS name opens its address", open_by_name, {server, port(kByName)}, "names",
      setup_.has_dns ? "" : "kube-system has no DNS Service")
      .attempt.name =
      fmt::format("{}.{}.{}.", fixtures_.name("headless"), fixtures_.name_space(), kUsualDomain);
  add(kLogFlow, "A denial is logged", denied, {server, port(kByCluster)}, kClusterNetworkPolicies.kind);
  add("C10", "EgressQoS marks packets", dscp,
      {address_in(addresses_of_pod(here_.server), family), setup_.port}, kEgressQoses.kind)
      .attempt.number = kDscp;
  cases.back().target = here_.node.name();
  add("C11", "Multicast reaches another pod", multicast, {group_of(family), setup_.port}, {},
      has_multicast_               ? ""
      : fixtures_.owns_namespace() ? "no namespace has multicast"
                                   : "it takes a namespace of its own")
      .attempt.name = guarded_.name();
  // Two families would share the limit.
  if (family != setup_.families.front()) return;
  Case& limited = add("C12", "A bandwidth limit holds", rate, {server, setup_.port}, {});
  limited.role = Role::limited;
  limited.attempt.number = kLimitKbit;
}

void PolicyCases::read_log(std::vector<Case>& cases) {
  std::optional<bool> is_logged;
  for (Case& each : cases) {
    if (each.flow != kLogFlow || each.has_failed() || !each.skipped.empty()) continue;
    try {
      const auto agents = filtered(session_.agent_pods(), [&](const Document& pod) {
        return pod["spec"]["nodeName"].text() == each.client;
      });
      const auto has_line = [&] {
        return !agents.empty() && session_.log_of(agents.front(), "container=ovn-controller&sinceSeconds=300")
                                      .contains(fmt::format("CNP:{}:Egress:0", policy_name()));
      };
      if (!is_logged) is_logged = Fixtures::await(has_line, 10s);
      if (!*is_logged) each.outcome.failure = "ovn-controller's log has no line about it";
    } catch (const Error& error) {
      each.skipped = fmt::format("ovn-controller's log cannot be read: {}", error.what());
    }
  }
}

void PolicyCases::excuse(std::vector<Case>& cases) const {
  for (Case& each : cases) {
    if (!each.has_failed()) continue;
    if (each.attempt.kind == Attempt::Kind::open_by_name &&
        each.outcome.failure.starts_with(each.attempt.name + ":"))
      each.skipped = each.outcome.failure + "; the case needs the domain cluster.local";
    for (const Hop& hop :
         each.outcome.failure == kGetsThrough && each.trace ? each.trace->hops : std::vector<Hop>()) {
      for (const Step& step : hop.steps) {
        if ((step.action == "allow" || step.action == "pass") && !step.object.empty() &&
            !step.object.contains(fixtures_.name({})))
          each.skipped = spoken(step.object) + " decides first";
      }
    }
    if (!each.skipped.empty()) each.outcome = {};
  }
}

}  // namespace ovenbird::inspect
