#pragma once

#include <string>
#include <vector>

#include "network/peer_counts.hpp"
#include "network/policy.hpp"

namespace ovenbird::network {

// Which of a namespace's policies this node carries out. The older come first, so a new one closes no other.
struct PolicyAdmission {
  // Both have only policies that select a pod here.
  std::vector<LocalPolicy> admitted;
  std::vector<LocalPolicy> past_limit;
  // Each with the limit that it is past, the oldest first.
  std::vector<std::pair<const NetworkPolicy*, std::string>> reasons;
};

// With `judges_all`, a policy that selects no pod here is held against its own limit too, for its Event.
PolicyAdmission admit_policies(const Site& site, const Symbol& name_space,
                               std::vector<const NetworkPolicy*> policies, const std::vector<Subject>& pods,
                               PeerCounts& counts, bool judges_all);

}  // namespace ovenbird::network
