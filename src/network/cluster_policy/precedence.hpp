#pragma once

#include "network/api/cluster_policy.hpp"

namespace ovenbird::network {

// The ACL priority of a policy's first rule in each direction. Each further rule has one less.
struct FirstPriorities {
  int ingress = 0;
  int egress = 0;
  // Older policies have taken all the priorities of its tier, so it has only one in each direction.
  bool is_crowded_out = false;

  int of(Direction direction) const { return direction == Direction::ingress ? ingress : egress; }
  bool operator==(const FirstPriorities&) const = default;
};

// For each of the cluster's policies. They go by priority, then by name, and then by kind. Each of the API's
// priorities has a range of OVN's, so a change renumbers other policies only where their ranges overflow.
std::vector<FirstPriorities> number_rules(std::span<const ClusterPolicy* const> policies);

}  // namespace ovenbird::network
