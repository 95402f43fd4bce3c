#include "network/policy/quarantine.hpp"

namespace ovenbird::network {
namespace {

AclRule close(const SelectedPod& pod, const Restriction::Closure& closure) {
  const Direction direction = closure.direction;
  if (closure.keeps_allowed) return isolation(direction, {&pod}, {"refused", direction_name(direction)}, -1);
  const std::string what =
      closure.outside ? family_name(*closure.outside) : fmt::format("all {}", direction_name(direction));
  AclRule rule = isolation(direction, {&pod}, {"refused", what}, kClosedPriority, AclRule::Tier::node);
  if (closure.outside) rule.peers = {.any = false, .outside = closure.outside};
  return rule;
}

}  // namespace

Quarantine::Quarantine(Model& model, ClusterPods& pods, Acls& acls, Lookup restrictions)
    : model_(model), pods_(pods), acls_(acls), restrictions_(std::move(restrictions)) {
  model.northbound(kPoliciesOwner)
      .for_each(pods.local_keys())
      .translate(std::bind_front(&Quarantine::translate_orphans, this));
  model.northbound(kRefusedOwner)
      .for_each(pods.local_keys())
      .translate(std::bind_front(&Quarantine::translate_refused, this));
}

void Quarantine::cut_off_orphans(Inputs& in, std::span<const SelectedPod> pods,
                                 std::vector<AclRule>& rules) const {
  for (const SelectedPod& pod : pods) {
    if (!pod.is_orphan() || std::ranges::none_of(restrictions_(in, pod), &Restriction::needs_labels))
      continue;
    for (const Direction direction : kDirections) {
      rules.push_back(isolation(direction, {&pod}, {"quarantine", pod.key->name_space.str()}, kClosedPriority,
                                AclRule::Tier::node));
    }
  }
}

void Quarantine::translate_orphans(const kube::Key& key, Inputs& in, Outputs& out) {
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  std::vector<AclRule> rules;
  cut_off_orphans(in, pods, rules);
  if (!rules.empty()) acls_.write(in, rules, out.rows);
}

void Quarantine::translate_refused(const kube::Key& key, Inputs& in, Outputs& out) {
  const std::set<std::string>& refused = model_.refused_owners.get(in);
  if (refused.empty()) return;
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  std::vector<AclRule> rules;
  if (refused.contains(kPoliciesOwner.name(key))) cut_off_orphans(in, pods, rules);
  for (const SelectedPod& pod : pods) {
    for (const Restriction& restriction : restrictions_(in, pod)) {
      if (!refused.contains(restriction.owner)) continue;
      for (const Restriction::Closure& closure : restriction.closures) rules.push_back(close(pod, closure));
    }
  }
  acls_.write(in, rules, out.rows);
}

}  // namespace ovenbird::network
