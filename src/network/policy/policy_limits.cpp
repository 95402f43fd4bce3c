#include "network/policy/policy_limits.hpp"

namespace ovenbird::network {
namespace {

std::size_t terms_of(const PodSelection& selection) {
  std::size_t terms = 2;
  for (const kube::Selector* selector : {&selection.namespaces, &selection.pods}) {
    for (const auto& requirement : selector->requirements) terms += 1 + requirement.values.size();
  }
  return terms;
}

// Each named egress port is looked up for each peer, so check the product before listing the pairs.
bool multiplies_past(const NetworkPolicy& policy, std::size_t limit) {
  std::size_t terms = 0;
  for (const PolicyRule& rule : policy.rules(Direction::egress)) {
    std::size_t once = 1;
    for (const PodSelection& selection : rule.peers.pods) once += terms_of(selection);
    terms += rule.ports.names.size() * once;
  }
  return terms > 2 * limit;
}

// Adds the policy's queries to the others, if all of them together stay within the limit.
bool add_queries(const NetworkPolicy& policy, std::size_t limit, std::set<PeerQuery>& queries,
                 std::size_t& terms) {
  if (multiplies_past(policy, limit)) return false;
  std::vector<PeerQuery> own = PolicyCost::queries_of(policy);
  std::erase_if(own, [&](const PeerQuery& query) { return queries.contains(query); });
  std::size_t more = 0;
  for (const PeerQuery& query : own) more += terms_of(query.selection);
  if (terms + more > limit) return false;
  terms += more;
  queries.insert(own.begin(), own.end());
  return true;
}

std::string past_own_limit(const FlowLimits& limits) {
  return fmt::format("it would cost a node more than the {} flows that one policy may", limits.object);
}

std::string past_selector_limit(const FlowLimits& limits) {
  return fmt::format("with it, the selectors of its namespace's policies would have more than {} terms",
                     limits.namespace_selector_terms());
}

// Why a policy could not be admitted on any node, or nothing.
std::string judge_alone(const PolicyLimits& config, LocalPolicy local) {
  const FlowLimits& limits = config.limits;
  std::set<PeerQuery> queries;
  std::size_t terms = 0;
  if (!add_queries(*local.policy, limits.namespace_selector_terms(), queries, terms))
    return past_selector_limit(limits);
  PolicyCost cost;
  cost.add(config.families, local, [](const PeerQuery&) { return PeerCounts::Count(); }, {}, limits.object);
  return cost.total(0) > limits.object ? past_own_limit(limits) : "";
}

class Budget {
 public:
  Budget(const PolicyLimits& config, PeerCounts::Lookup count, std::size_t pod_capacity)
      : limits_(config.limits),
        families_(config.families),
        count_(count),
        allowance_(PolicyCost::allowance(families_.size(), pod_capacity)) {}

  // Why the policy does not fit, or nothing.
  std::string spend_on(LocalPolicy& local) {
    PolicyCost cost;
    cost.add(families_, local, count_, paid_, limits_.object);
    if (cost.total(allowance_) > limits_.object) return past_own_limit(limits_);
    cost += spent_;
    if (cost.total(allowance_) > limits_.namespace_policies()) {
      return fmt::format("with it, its namespace's policies would cost a node more than {} flows",
                         limits_.namespace_policies());
    }
    spent_ = std::move(cost);
    for (const Direction direction : kDirections) {
      for (const PolicyRule& rule : local.policy->rules(direction)) {
        if (local.shared_rules.contains(&rule)) paid_.emplace(direction, rule.peers, rule.ports);
      }
    }
    return {};
  }

 private:
  const FlowLimits& limits_;
  std::vector<Family> families_;
  PeerCounts::Lookup count_;
  std::size_t allowance_;
  PolicyCost spent_;
  PolicyCost::SharedRules paid_;
};

}  // namespace

PolicyAdmission admit_policies(const PolicyLimits& config, std::vector<const NetworkPolicy*> policies,
                               const std::vector<SelectedPod>& pods, const PeerLookup& peers,
                               bool judges_all) {
  const FlowLimits& limits = config.limits;
  std::ranges::stable_sort(policies, {}, &NetworkPolicy::created);
  std::vector<std::pair<LocalPolicy, std::string>> verdicts;
  std::set<PeerQuery> queries;
  std::size_t terms = 0;
  for (const NetworkPolicy* policy : policies) {
    LocalPolicy local = LocalPolicy::of(*policy, pods);
    if (policy->has_too_long_a_selector) {
      if (judges_all || !local.pods.empty()) {
        verdicts.emplace_back(
            std::move(local),
            fmt::format("its podSelector has more than {} requirements, and is taken to pick every pod",
                        kMaxRequirements));
      }
    } else if (!local.pods.empty()) {
      const bool fits = add_queries(*policy, limits.namespace_selector_terms(), queries, terms);
      verdicts.emplace_back(std::move(local), fits ? "" : past_selector_limit(limits));
    } else if (judges_all) {
      verdicts.emplace_back(local, judge_alone(config, local));
    }
  }
  Budget budget(config, peers.count, queries.empty() ? 0 : peers.pod_capacity());
  PolicyAdmission admission;
  for (auto& [local, reason] : verdicts) {
    if (reason.empty() && !local.pods.empty()) reason = budget.spend_on(local);
    if (!reason.empty()) admission.reasons.emplace_back(local.policy, reason);
    if (!local.pods.empty())
      (reason.empty() ? admission.admitted : admission.past_limit).push_back(std::move(local));
  }
  return admission;
}

}  // namespace ovenbird::network
