#pragma once

#include "network/cluster_policy/precedence.hpp"
#include "network/policy/ordered_rules.hpp"

namespace ovenbird::network {

// What a policy's rules of one direction share, for lower().
AclRule first_rule(const ClusterPolicy& policy, Direction direction, const FirstPriorities& priorities,
                   std::span<const SelectedPod> pods);

struct LoweredPolicy {
  std::vector<AclRule> rules;
  OrderedCost cost;
  // What did not fit means for users, or nothing.
  std::string failure;
};

// Within the budget, which has to be unspent. It reorders the pods, to which the rules point.
LoweredPolicy lower(const ClusterPolicy& policy, const FirstPriorities& priorities,
                    std::span<SelectedPod> pods, const RuleBudget& budget);

}  // namespace ovenbird::network
