#pragma once

#include "network/policy/acls.hpp"
#include "network/policy/policy_cost.hpp"

namespace ovenbird::network {

struct PolicyLimits {
  FlowLimits limits;
  // Those that rules are written for.
  std::vector<Family> families;
};

// Which of a namespace's policies fit the limits. Older ones come first, so a new one never disables another.
struct PolicyAdmission {
  // Both have only policies that select a pod here.
  std::vector<LocalPolicy> admitted;
  std::vector<LocalPolicy> past_limit;
  // Each with the limit that it is past, the oldest first.
  std::vector<std::pair<const NetworkPolicy*, std::string>> reasons;
};

// With `judges_all`, a policy that selects no local pod is checked too, for its Event.
PolicyAdmission admit_policies(const PolicyLimits& config, std::vector<const NetworkPolicy*> policies,
                               const std::vector<SelectedPod>& pods, const PeerLookup& peers,
                               bool judges_all);

}  // namespace ovenbird::network
