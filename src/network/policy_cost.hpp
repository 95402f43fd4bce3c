#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "network/peer_counts.hpp"
#include "network/policy.hpp"

namespace ovenbird::network {

// What policies would cost ovn-controller, in flows, worked out without making their rows.
class PolicyCost {
 public:
  using SharedRules = std::set<std::pair<Direction, PolicyRule>>;

  // The queries whose counts add() needs.
  static std::vector<PeerQuery> queries_of(const NetworkPolicy& policy);

  // `count` gives those counts. Of the rules in `paid`, only the policy's own pods cost anything.
  // It marks the rules that are to be shared, and stops once the total is past `limit`.
  void add(const std::vector<Family>& families, LocalPolicy& local,
           FunctionRef<PeerCounts::Count(const PeerQuery&)> count, const SharedRules& paid,
           std::size_t limit);
  PolicyCost& operator+=(const PolicyCost& other);

  // The flows for peers' addresses are free up to `allowance`.
  std::size_t total(std::size_t allowance) const;

 private:
  class Estimator;

  // ACLs that may share flows, to each of which ovn-controller then adds them one by one.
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
