#include "network/policy/network_policies.hpp"

#include <ranges>

namespace ovenbird::network {
namespace {

// For one namespace at a time, so that its Events do not crowd out those of others.
constexpr std::size_t kMaxReported = 20;

// Isolates the pods as the policy would, and allows nothing. All such policies share two port groups.
void isolate_only(const char* kind, const LocalPolicy& local, std::vector<AclRule>& rules) {
  for (const Direction direction : kDirections) {
    if (local.policy->isolates(direction) && !local.pods.empty())
      rules.push_back(isolation(direction, local.pods,
                                {kind, direction == Direction::ingress ? "ingress" : "egress"}, -1));
  }
}

void quarantine_orphans(const std::vector<SelectedPod>& pods, std::vector<AclRule>& rules) {
  for (const SelectedPod& pod : pods) {
    if (pod.is_orphan()) quarantine(pod, rules);
  }
}

}  // namespace

void lower(const LocalPolicy& local, std::vector<AclRule>& rules) {
  const AclRule::Origin origin{"policy", "NetworkPolicy/" + local.policy->key.str()};
  for (const Direction direction : kDirections) {
    if (local.policy->isolates(direction)) rules.push_back(isolation(direction, local.pods, origin));
    for (const PolicyRule& rule : local.policy->rules(direction)) {
      rules.push_back({.priority = 1,
                       .direction = direction,
                       .subjects = local.pods,
                       .peers = rule.peers,
                       .ports = rule.ports,
                       .action = AclRule::Action::allow,
                       .origin = origin,
                       .is_shared = local.shared_rules.contains(&rule)});
    }
  }
}

NetworkPolicies::NetworkPolicies(Model& model, ClusterPods& pods)
    : model_(model),
      pods_(pods),
      policies_(model.engine,
                {.name = "networkpolicies", .resource = &kube::kNetworkPolicies, .restricts_pods = true}) {
  model.northbound(kPoliciesOwner)
      .for_each(policies_)
      .translate(std::bind_front(&NetworkPolicies::translate, this));
  model.northbound(kRefusedOwner)
      .for_each(pods.local_keys())
      .translate(std::bind_front(&NetworkPolicies::translate_refused, this));
  // After the policies, so that pods are put into sets once all sets are known.
  sets_.emplace(model, pods);
}

void NetworkPolicies::translate(const kube::Key& key, Inputs& in, Outputs& out) {
  std::vector<const NetworkPolicy*> policies;
  for (const auto& [name, policy] : policies_.in_namespace(in, key.name_space)) policies.push_back(&policy);
  if (policies.empty()) return;
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  const bool is_reporter = model_.is_reporter(in);
  const PolicyAdmission admission = admit_policies(
      model_.config, policies, pods, [&](const PeerQuery& query) { return counts_.of(in, query); },
      is_reporter);

  std::vector<AclRule> rules;
  quarantine_orphans(pods, rules);
  for (const LocalPolicy& local : admission.past_limit) isolate_only("limit", local, rules);
  for (const LocalPolicy& local : admission.admitted) lower(local, rules);
  add_acls(model_.config.plan, rules, out.rows,
           [&](const PeerQuery& query) { return sets_->use(in, query); });

  for (const auto& [policy, reason] :
       admission.reasons | std::views::reverse | std::views::take(kMaxReported)) {
    model_.sinks.warn(policy->reference(), "LimitExceeded",
                      reason + ", so it isolates its pods and allows nothing; see docs/reference/limits.md");
  }
  for (const NetworkPolicy* policy : policies) {
    if (is_reporter && !policy->problem.empty())
      model_.sinks.warn(policy->reference(), "Unreadable", policy->problem);
  }
}

void NetworkPolicies::translate_refused(const kube::Key& key, Inputs& in, Outputs& out) const {
  if (!model_.refused_owners.get(in).contains(kPoliciesOwner.name(key))) return;
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  std::vector<AclRule> rules;
  quarantine_orphans(pods, rules);
  for (const auto& [name, policy] : policies_.in_namespace(in, key.name_space))
    isolate_only("refused", LocalPolicy::of(policy, pods), rules);
  add_acls(model_.config.plan, rules, out.rows);
}

void NetworkPolicies::require(Inputs& in, const SelectedPod& pod, PodRequirements& requirements) const {
  requirements.owners.push_back(kPoliciesOwner.name(*pod.key));
  for (const auto& [name, policy] : policies_.in_namespace(in, pod.key->name_space))
    requirements.is_restricted |= pod.is_orphan() || policy.pods.matches(pod.traits->labels);
}

}  // namespace ovenbird::network
