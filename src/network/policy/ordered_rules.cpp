#include "network/policy/ordered_rules.hpp"

#include "network/policy/policy_cost.hpp"

namespace ovenbird::network {
namespace {

std::string place_of(const OrderedRule& rule, Direction direction) {
  std::string place = fmt::format("{}[{}]", direction_name(direction), rule.first);
  if (rule.last != rule.first) place += fmt::format(" to {}[{}]", direction_name(direction), rule.last);
  return rule.name.empty() ? place : fmt::format("{} {}", place, quote(rule.name));
}

AclRule lower_one(const OrderedRule& written, int position, AclRule rule, const AclLogging& logging,
                  NodeLookup nodes) {
  rule.priority -= position;
  rule.peers = written.peers;
  rule.ports = written.ports;
  // What a firewall allows, the policies have to allow too.
  rule.action =
      rule.tier == AclRule::Tier::firewall && written.action == Action::allow ? Action::pass : written.action;
  rule.place = place_of(written, rule.direction);
  rule.log = {logging.of(written.action), fmt::format("{}:{}", rule.log.name, written.first)};
  for (const kube::Selector& selector : written.nodes) {
    for (const IpAddress& address : nodes(selector)) rule.peers.blocks.push_back({Subnet::host(address)});
  }
  for (const IpBlock& block : rule.peers.blocks)
    ++(block.cidr.family() == Family::v4 ? rule.peers.v4_prefixes : rule.peers.v6_prefixes);
  return rule;
}

}  // namespace

void lower(std::span<const OrderedRule> list, const AclRule& first, const AclLogging& logging,
           NodeLookup nodes, std::vector<AclRule>& rules) {
  for (int position = 0; const OrderedRule& written : list)
    rules.push_back(lower_one(written, position++, first, logging, nodes));
}

void RuleBudget::lower(std::span<const OrderedRule> list, const AclRule& first, const AclLogging& logging,
                       std::vector<AclRule>& rules) {
  for (int position = 0; const OrderedRule& written : list) {
    AclRule rule = lower_one(written, position, first, logging, peers_.nodes);
    if (failure_.empty() && spend_on(rule)) {
      rules.push_back(std::move(rule));
      ++position;
      continue;
    }
    if (failure_.empty())
      failure_ =
          fmt::format("from {}[{}] on, its rules allow nothing, and any Deny or Pass denies every peer",
                      direction_name(first.direction), written.first);
    if (!restricts(list.subspan(position))) return;
    rules.push_back(isolation(first.direction, first.subjects, first.origin, rule.priority, first.tier));
    rules.back().place = rule.place + ", which is past a limit and denies every peer";
    rules.back().log = {logging.deny, rule.log.name};
    return;
  }
}

bool RuleBudget::spend_on(const AclRule& rule) {
  // Any namespace can give an egress rule's named port more numbers, up to a limit of its own. That must not
  // close the policy for the others.
  const auto count = [&](const PeerQuery& query) {
    const PeerCounts::Count found = peers_.count(query);
    return PeerCounts::Count{found.pods, std::min(found.numbers, kMaxNumbersPerName)};
  };
  const PolicyCost cost = PolicyCost::of(config_.plan.families(), rule, count, limit_);
  const std::size_t own = cost.total(SIZE_MAX);
  const OrderedCost sum = spent_ + OrderedCost{own, cost.total(0) - own};
  if (limit_ == 0 || sum.total(sum.peers > 0 ? peer_allowance(config_, peers_) : 0) > limit_) return false;
  spent_ = sum;
  return true;
}

std::size_t peer_allowance(const NodeConfig& config, const PeerLookup& peers) {
  return PolicyCost::allowance(config.plan.families().size(), peers.pod_capacity());
}

}  // namespace ovenbird::network
