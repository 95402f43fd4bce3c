#include "network/cluster_policy/lowering.hpp"

namespace ovenbird::network {
namespace {

// The namespace whose pods give the most numbers to the ports that the ingress rules name, if that is more
// than one pod could. Each number multiplies those rules' cost.
Symbol namespace_with_most_numbers(const ClusterPolicy& policy, std::span<const SelectedPod> pods) {
  std::set<Symbol> names;
  for (const OrderedRule& rule : policy.ingress) {
    for (const PortName& port : rule.ports.names) names.insert(port.name);
  }
  std::map<std::pair<Symbol, Symbol>, std::set<std::pair<Protocol, std::uint16_t>>> numbers;
  for (const SelectedPod& pod : pods) {
    for (const NamedPort& port : pod.traits->ports) {
      if (names.contains(port.name))
        numbers[{pod.key->name_space, port.name}].emplace(port.protocol, port.number);
    }
  }
  const auto most =
      std::ranges::max_element(numbers, {}, [](const auto& each) { return each.second.size(); });
  return most != numbers.end() && most->second.size() > kMaxNumbersPerName ? most->first.first : Symbol();
}

}  // namespace

AclRule first_rule(const ClusterPolicy& policy, Direction direction, const FirstPriorities& priorities,
                   std::span<const SelectedPod> pods) {
  const char* abbreviation = policy.kind == &kClusterNetworkPolicies ? "CNP"
                             : policy.kind == &kAdminNetworkPolicies ? "ANP"
                                                                     : "BANP";
  AclRule rule{
      .tier = policy.is_baseline ? AclRule::Tier::baseline : AclRule::Tier::admin,
      .priority = priorities.of(direction),
      .direction = direction,
      .origin = {"cluster", policy.reference().str()},
      .log = {.name = fmt::format("{}:{}:{}", abbreviation, policy.key.name, direction_title(direction))}};
  for (const SelectedPod& pod : pods) {
    if (pod.is_in(policy.subject)) rule.subjects.push_back(&pod);
  }
  return rule;
}

// Tenants choose their ports' numbers. A namespace that takes the policy past its limit that way is closed
// alone.
LoweredPolicy lower(const ClusterPolicy& policy, const FirstPriorities& priorities,
                    std::span<SelectedPod> pods, const RuleBudget& budget) {
  std::vector<Symbol> closed;
  for (std::span<SelectedPod> kept = pods;;) {
    RuleBudget own = budget;
    LoweredPolicy lowered;
    AclRule ingress = first_rule(policy, Direction::ingress, priorities, kept);
    if (!closed.empty()) ingress.origin.part = "kept";
    if (!kept.empty()) own.lower(policy.ingress, ingress, policy.logging, lowered.rules);
    own.lower(policy.egress, first_rule(policy, Direction::egress, priorities, pods), policy.logging,
              lowered.rules);
    const Symbol culprit =
        own.failure().empty() || budget.is_empty() ? Symbol() : namespace_with_most_numbers(policy, kept);
    if (!culprit.empty()) {
      closed.push_back(culprit);
      const auto rest = std::ranges::stable_partition(
          kept, [&](const SelectedPod& pod) { return pod.key->name_space != culprit; });
      kept = kept.first(kept.size() - rest.size());
      continue;
    }
    lowered.cost = own.spent();
    lowered.failure = own.failure();
    if (closed.empty()) return lowered;
    ingress = first_rule(policy, Direction::ingress, priorities, pods.subspan(kept.size()));
    ingress.origin.part = "closed";
    budget.emptied().lower(policy.ingress, ingress, policy.logging, lowered.rules);
    if (lowered.failure.empty()) {
      lowered.failure = fmt::format(
          "for the pods of {}, whose named ports have too many numbers, its ingress rules allow nothing, and any Deny or Pass denies every peer",
          join(closed, ", "));
    }
    return lowered;
  }
}

}  // namespace ovenbird::network
