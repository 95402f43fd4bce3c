#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "network/policy/acl_rule.hpp"
#include "network/policy/peer_counts.hpp"

namespace ovenbird::network {

inline constexpr std::size_t kPeersWorthSharing = 256;

// A policy, with those of the node's pods that it selects.
struct LocalPolicy {
  const NetworkPolicy* policy;
  std::vector<const SelectedPod*> pods;
  // Rules with so many peers that they go into a SharedAcl.
  std::set<const PolicyRule*> shared_rules;

  static LocalPolicy of(const NetworkPolicy& policy, const std::vector<SelectedPod>& candidates) {
    LocalPolicy local{&policy};
    for (const SelectedPod& pod : candidates) {
      if (!pod.is_orphan() && policy.pods.matches(pod.traits->labels)) local.pods.push_back(&pod);
    }
    return local;
  }
};

// What policies would cost ovn-controller, in flows, worked out without making their rows.
class PolicyCost {
 public:
  using SharedRules = std::set<std::tuple<Direction, PolicyPeers, PolicyPorts>>;

  // The queries whose counts add() needs.
  static std::vector<PeerQuery> queries_of(const NetworkPolicy& policy);

  // `count` gives those counts. Of the rules in `paid`, only the policy's own pods cost anything.
  // It marks the rules that are to be shared, and stops once the total is past `limit`.
  void add(const std::vector<Family>& families, LocalPolicy& local, PeerCounts::Lookup count,
           const SharedRules& paid, std::size_t limit);
  // A rule that has a priority to itself, and so shares no flow with another.
  static PolicyCost of(const std::vector<Family>& families, const AclRule& rule, PeerCounts::Lookup count,
                       std::size_t limit);
  PolicyCost& operator+=(const PolicyCost& other);

  // Pods may be selected as peers this often for free, so that limits do not depend on the cluster's size.
  static std::size_t allowance(std::size_t families, std::size_t pod_capacity);
  // The flows for peers' addresses are free up to `allowance`.
  std::size_t total(std::size_t allowance) const;

 private:
  class Estimator;

  // ACLs of one kind may share OpenFlow flows, which ovn-controller then updates once for each ACL.
  using Kind = std::tuple<Direction, Family, std::optional<Protocol>>;
  struct Load {
    std::size_t acls = 0;
    std::size_t flows = 0;
    std::size_t peer_flows = 0;
  };

  std::map<Kind, Load> loads_;
  std::size_t other_flows_ = 0;
};

}  // namespace ovenbird::network
