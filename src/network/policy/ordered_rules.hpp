#pragma once

#include "network/api/ordered_rule.hpp"
#include "network/policy/acls.hpp"

namespace ovenbird::network {

using NodeLookup = FunctionRef<std::vector<IpAddress>(const kube::Selector&)>;

// Lowers a list in which the first match decides. `first` has what all its rules share, and the first one's
// priority. Its log's name is what their names begin with.
void lower(std::span<const OrderedRule> list, const AclRule& first, const AclLogging& logging,
           NodeLookup nodes, std::vector<AclRule>& rules);

inline bool restricts(std::span<const OrderedRule> list) {
  return std::ranges::any_of(list, [](const OrderedRule& rule) { return rule.action != Action::allow; });
}

// In flows.
struct OrderedCost {
  std::size_t own = 0;
  std::size_t peers = 0;

  std::size_t total(std::size_t allowance) const { return own + peers - std::min(peers, allowance); }
  OrderedCost operator+(const OrderedCost& other) const { return {own + other.own, peers + other.peers}; }
  bool operator==(const OrderedCost&) const = default;
};

// Keeps one object's lists within a number of flows.
class RuleBudget {
 public:
  RuleBudget(const NodeConfig& config, PeerLookup peers, std::size_t limit)
      : config_(config), peers_(std::move(peers)), limit_(limit) {}

  // As lower(), up to the first rule that does not fit. If that or a later one restricts traffic, all that
  // the earlier ones leave undecided is denied.
  void lower(std::span<const OrderedRule> list, const AclRule& first, const AclLogging& logging,
             std::vector<AclRule>& rules);

  bool is_empty() const { return limit_ == 0; }
  RuleBudget emptied() const { return {config_, peers_, 0}; }
  const OrderedCost& spent() const { return spent_; }
  // What the first rule that did not fit means for users, or nothing.
  const std::string& failure() const { return failure_; }

 private:
  bool spend_on(const AclRule& rule);

  const NodeConfig& config_;
  PeerLookup peers_;
  std::size_t limit_;
  OrderedCost spent_;
  std::string failure_;
};

// The flows for peers' addresses that one object has for free.
std::size_t peer_allowance(const NodeConfig& config, const PeerLookup& peers);

}  // namespace ovenbird::network
