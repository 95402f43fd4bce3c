#include "network/cluster_policy/cluster_policies.hpp"

namespace ovenbird::network {
namespace {

// Followed by the kind and the name.
constexpr OwnerKind kClusterPolicyOwner{"Cluster/"};

WatchSpec watch_of(const kube::Resource& kind) {
  return {.name = kind.plural,
          .resource = &kind,
          .absence_interval = kPolicyAbsenceInterval,
          .restricts_pods = true};
}

// Whether a pod that this node has not heard of yet would slip past one of the rules.
bool restricts_by_labels(std::span<const OrderedRule> rules, Direction direction) {
  return std::ranges::any_of(rules, [&](const OrderedRule& rule) {
    return rule.action != Action::allow &&
           (!rule.peers.pods.empty() || (direction == Direction::egress && !rule.ports.names.empty()));
  });
}

}  // namespace

ClusterPolicies::ClusterPolicies(Model& model, ClusterPods& pods, Acls& acls)
    : model_(model),
      pods_(pods),
      acls_(acls),
      cluster_(model.engine, watch_of(kClusterNetworkPolicies)),
      admin_(model.engine, watch_of(kAdminNetworkPolicies)),
      baseline_(model.engine, watch_of(kBaselineAdminNetworkPolicies)) {
  watch(cluster_, kClusterNetworkPolicies);
  watch(admin_, kAdminNetworkPolicies);
  watch(baseline_, kBaselineAdminNetworkPolicies);
  acls.use_tiers_for(policies_);

  const auto find_subjects = [this](const kube::Key& key, Inputs& in) {
    const ClusterPolicy* policy = policies_.find(in, key);
    subjects_.set(key,
                  policy != nullptr ? unless_empty(pods_.select_local(in, policy->subject)) : std::nullopt);
  };
  model.engine.add(Phase::derive, find_subjects).for_each(policies_);
  model.engine.add(Phase::derive, std::bind_front(&ClusterPolicies::estimate, this)).for_each(subjects_);
  model.engine.add(Phase::derive, [this](const kube::Key&, Inputs& in) { place(in); });

  model.northbound(kClusterPolicyOwner)
      .for_each(subjects_)
      .translate(std::bind_front(&ClusterPolicies::translate, this));
  model.northbound(kUnknownPodsOwner).translate([this](const kube::Key&, Inputs& in, Outputs& out) {
    guard_against_unknown_pods(in, out);
  });
}

template <class View>
void ClusterPolicies::watch(Watched<View>& table, const kube::Resource& kind) {
  table.observe([this, &kind](const kube::Key& key, const View*, const View* after) {
    policies_.set({kind.kind, key.name},
                  after != nullptr ? std::optional<ClusterPolicy>(*after) : std::nullopt);
  });
}

void ClusterPolicies::estimate(const kube::Key& key, Inputs& in) {
  const PodVersions* subjects = subjects_.find(in, key);
  if (subjects == nullptr) return costs_.set(key, std::nullopt);
  const ClusterPolicy& policy = *policies_.find(in, key);
  std::vector<SelectedPod> pods = pods_.local(*subjects);
  costs_.set(
      key,
      lower(policy, {}, pods, RuleBudget(model_.config, acls_.peers(in), model_.config.limits.object)).cost);
}

// Older policies come first, so a new one never disables another.
void ClusterPolicies::place(Inputs& in) {
  std::vector<const ClusterPolicy*> policies;
  for (const auto& [key, policy] : policies_.all(in)) policies.push_back(&policy);
  std::ranges::stable_sort(policies, {}, &ClusterPolicy::created);
  const std::vector<FirstPriorities> priorities = number_rules(policies);
  const auto& costs = costs_.all(in);
  const FlowLimits& limits = model_.config.limits;
  const std::size_t allowance = costs.empty() ? 0
                                              : limits.cluster_policies() / limits.object *
                                                    peer_allowance(model_.config, acls_.peers(in));
  OrderedCost spent;
  for (std::size_t at = 0; at < policies.size(); ++at) {
    const kube::Key key{policies[at]->kind->kind, policies[at]->key.name};
    const OrderedCost* cost = lookup(costs, key);
    if (cost == nullptr) continue;
    const bool fits =
        !priorities[at].is_crowded_out && (spent + *cost).total(allowance) <= limits.cluster_policies();
    if (fits) spent = spent + *cost;
    placements_.set(key, Placement{priorities[at], !fits});
  }
  for (const kube::Key& key :
       filtered(placements_.peek() | std::views::keys, [&](auto& each) { return !costs.contains(each); }))
    placements_.set(key, std::nullopt);
}

void ClusterPolicies::translate(const kube::Key& key, Inputs& in, Outputs& out) {
  const PodVersions* subjects = subjects_.find(in, key);
  if (subjects == nullptr) return;
  const ClusterPolicy& policy = *policies_.find(in, key);
  const Placement& placement = *placements_.find(in, key);
  std::vector<SelectedPod> pods = pods_.local(*subjects);
  const RuleBudget budget(model_.config, acls_.peers(in),
                          placement.is_past_limit ? 0 : model_.config.limits.object);
  const LoweredPolicy lowered = lower(policy, placement.priorities, pods, budget);
  acls_.write(in, lowered.rules, out.rows);

  if (!lowered.failure.empty()) {
    model_.report_failure(
        in, policy.reference(), "LimitExceeded",
        fmt::format("{} past what a node carries, so {}; see docs/reference/limits.md",
                    placement.is_past_limit ? "with it, the cluster's policies are" : "it is",
                    lowered.failure));
  } else if (model_.refused_owners.get(in).contains(out.rows.owner)) {
    model_.report_failure(in, policy.reference(), "RowsRefused",
                          "the Northbound database refuses its rows, so what it restricts is closed");
  }
}

// A denial has to hold from the first packet of a peer that has just started on another node. So pods under
// one exchange nothing with a pod address until this node knows whose it is.
void ClusterPolicies::guard_against_unknown_pods(Inputs& in, Outputs& out) {
  std::vector<AclRule> rules;
  std::map<kube::Key, SelectedPod> pods;
  for (const Direction direction : kDirections) {
    std::vector<const SelectedPod*> guarded;
    for (const auto& [key, subjects] : subjects_.all(in)) {
      if (!restricts_by_labels(policies_.all(in).at(key).rules(direction), direction)) continue;
      for (const SelectedPod& pod : pods_.local(subjects))
        guarded.push_back(&pods.try_emplace(*pod.key, pod).first->second);
    }
    if (guarded.empty()) continue;
    sort_unique(guarded);
    AclRule unknown = isolation(direction, guarded, {"unknown", direction_name(direction)},
                                kUnknownPodsPriority, AclRule::Tier::node);
    AclRule known = unknown;
    unknown.peers = {.any = false, .pod_addresses = true};
    known.peers = {.any = false, .pods = {{.only_pods = true}}};
    known.priority = kKnownPodsPriority;
    known.action = Action::pass;
    known.is_for_all_ports = true;
    append(rules, std::array{known, unknown});
  }
  acls_.write(in, rules, out.rows);
}

void ClusterPolicies::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  for (const auto& [key, policy] : policies_.all(in)) {
    if (!pod.may_be_in(policy.subject)) continue;
    Restriction own{.owner = kClusterPolicyOwner.name(key)};
    for (const Direction direction : kDirections) {
      if (restricts(policy.rules(direction))) own.closures.push_back({direction});
      if (restricts_by_labels(policy.rules(direction), direction))
        found.push_back({.owner = kUnknownPodsOwner.name({})});
    }
    own.needs_labels = !own.closures.empty();
    found.push_back(std::move(own));
  }
}

}  // namespace ovenbird::network
