#include "cluster/policy_status.hpp"

#include <ranges>

#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_qos.hpp"

namespace ovenbird::cluster {
namespace {

using Failures = std::map<std::string, std::string>;

constexpr std::ptrdiff_t kMostNamedNodes = 20;
constexpr std::string_view kZoneCondition = "Ready-In-Zone-";

// OVN-Kubernetes's words, which users' scripts look for.
std::string summary(const kube::Resource& kind, bool is_well) {
  return fmt::format("{} Rules {}", kind.kind, is_well ? "applied" : "not correctly applied");
}

json::array firewall_messages(const PolicyState& policy, const Failures& failures) {
  const std::string failed = summary(network::kEgressFirewalls, false);
  json::array messages;
  if (!policy.problem.empty())
    messages.emplace_back(fmt::format("all nodes: {}: {}", failed, policy.problem));
  for (const auto& [node, cause] : failures | std::views::take(kMostNamedNodes))
    messages.emplace_back(fmt::format("{}: {}: {}", node, failed, cause));
  return messages;
}

// Other controllers' conditions stay.
json::array conditions_for(const PolicyState& policy, const Failures& failures, const std::string& now) {
  const json::array& before = find_array(policy.status, {"conditions"});
  json::array conditions;
  const auto add = [&](const std::string& type, bool is_well, const std::string& message) {
    const char* status = is_well ? "True" : "False";
    std::string since = now;
    for (const json::value& each : before) {
      const json::object& old = as_object(each);
      if (find_text(old, {"type"}) == type && find_text(old, {"status"}) == status)
        since = find_text(old, {"lastTransitionTime"});
    }
    conditions.push_back({{"type", type},
                          {"status", status},
                          {"reason", is_well ? "SetupSucceeded" : "SetupFailed"},
                          {"message", message},
                          {"observedGeneration", policy.generation},
                          {"lastTransitionTime", since}});
  };
  add("Ready", policy.problem.empty() && failures.empty(),
      !policy.problem.empty() ? policy.problem
      : failures.empty()      ? "It is valid, and no node reports a failure"
                              : fmt::format("On {} of the nodes, such as {}, {}", failures.size(),
                                            failures.begin()->first, failures.begin()->second));
  for (const auto& [node, cause] : failures | std::views::take(kMostNamedNodes))
    add(std::string(kZoneCondition) + node, false, cause);
  for (const json::value& each : before) {
    const std::string type = find_text(as_object(each), {"type"});
    if (type != "Ready" && !type.starts_with(kZoneCondition)) conditions.push_back(each);
  }
  return conditions;
}

}  // namespace

PolicyState PolicyState::read(const kube::Resource& kind, JsonValue object, kube::Head& head) {
  const std::string text(object.source());
  PolicyState state;
  JsonParser().parse(text, [&](JsonValue again) {
    if (&kind == &network::kEgressFirewalls) {
      state.problem = network::EgressFirewall::read(again, head).problem;
    } else if (&kind == &network::kEgressQoses) {
      state.problem = network::EgressQos::read(again, head).problem;
    } else {
      const network::ClusterPolicy policy = network::ClusterPolicy::read(kind, again, head);
      state.problem = policy.problem;
      state.logging_problem = policy.logging_problem;
    }
  });
  const json::object whole = parse_object(text, kDeepestJson);
  state.uid = head.uid;
  state.resource_version = head.resource_version;
  state.generation = find_integer(whole, {"metadata", "generation"});
  if (const json::value* status = find_value(whole, {"status"})) state.status = as_object(*status);
  return state;
}

json::object status_patch(const kube::Resource& kind, const PolicyState& policy, const Failures& failures,
                          const std::string& now) {
  json::object wanted;
  if (&kind == &network::kEgressFirewalls || &kind == &network::kEgressQoses)
    wanted["status"] = summary(kind, policy.problem.empty() && failures.empty());
  if (&kind == &network::kEgressFirewalls) {
    wanted["messages"] = firewall_messages(policy, failures);
  } else {
    wanted["conditions"] = conditions_for(policy, failures, now);
  }
  const bool is_right = std::ranges::all_of(wanted, [&](const auto& field) {
    const json::value* present = policy.status.if_contains(field.key());
    return field.value() == (present != nullptr ? *present : json::value(json::array_kind));
  });
  return is_right ? json::object() : wanted;
}

}  // namespace ovenbird::cluster
