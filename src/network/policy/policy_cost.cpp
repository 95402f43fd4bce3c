#include "network/policy/policy_cost.hpp"

#include "network/model/matches.hpp"

namespace ovenbird::network {
namespace {

// Each ACL is two logical flows, for new connections and for known ones.
constexpr std::size_t kFlowsPerMatch = 2;
// What a row costs before it has any flow.
constexpr std::size_t kRowFlows = 10;
// A flow costs twice as much where this many ACLs may share it.
constexpr std::size_t kAclsThatDouble = 200;
// All the pods that the cluster has room for, this many times.
constexpr std::size_t kFreeMentions = 4;

std::size_t lists_for(std::size_t items) { return (items + kMaxListLength - 1) / kMaxListLength; }

std::vector<PeerQuery> named_port_queries(const PolicyPeers& peers, const PortName& port) {
  std::vector<PeerQuery> queries;
  if (peers.any || !peers.blocks.empty()) queries.push_back({.port = port});
  for (const PodSelection& selection : peers.pods) queries.push_back({selection, port});
  return queries;
}

bool names_sets(Direction direction, const PolicyRule& rule) {
  return direction == Direction::ingress || rule.ports.any || !rule.ports.ranges.empty();
}

}  // namespace

// Mirrors AclWriter.
class PolicyCost::Estimator {
 public:
  Estimator(PolicyCost& cost, LocalPolicy& local, PeerCounts::Lookup count, const SharedRules& paid,
            std::size_t limit)
      : cost_(cost), local_(local), count_(count), paid_(paid), limit_(limit) {}

  void add(Direction direction, const NetworkPolicy::Rules& rules, Family family) {
    if (!rules) return;
    add_acls({direction, family, std::nullopt}, 1, {1}, 1);
    for (const PolicyRule& rule : *rules) add(direction, rule, family);
  }

  void add(Direction direction, const PolicyRule& rule, Family family) {
    // Counting stopped at the limit.
    if (rule.peers.prefix_count(family) >= kMaxPrefixes) cost_.other_flows_ += kHighestObjectLimit;
    if (is_past_limit()) return;
    if (names_sets(direction, rule)) add_rule(direction, rule, family);
    if (direction == Direction::egress) add_peers_named_ports(rule, family);
  }

 private:
  struct Peers {
    // Prefixes and address sets.
    std::size_t listed = 0;
    std::size_t pods = 0;
  };

  bool is_past_limit() const { return cost_.total(SIZE_MAX) > limit_; }

  void add_acls(const Kind& kind, std::size_t times, const Peers& peers, std::size_t ports,
                std::size_t more_pods = 0) {
    const std::size_t acls = times * lists_for(peers.listed) * lists_for(ports);
    const std::size_t pods = std::max<std::size_t>(local_.pods.size(), 1);
    Load& load = cost_.loads_[kind];
    load.acls += acls;
    load.flows +=
        kFlowsPerMatch * (acls * (pods + 1) + more_pods * lists_for(peers.listed) +
                          times * (peers.listed * lists_for(ports) + ports * lists_for(peers.listed)));
    load.peer_flows += kFlowsPerMatch * times * peers.pods * lists_for(ports);
  }

  void add_rule(Direction direction, const PolicyRule& rule, Family family) {
    Peers peers{rule.peers.any ? 1 : rule.peers.prefix_count(family) + rule.peers.pods.size()};
    for (const PodSelection& selection : rule.peers.pods) peers.pods += count_({selection}).pods;
    // Expanding the blocks costs the agent, even where no port needs them.
    cost_.other_flows_ += kFlowsPerMatch * rule.peers.pods.size() + rule.peers.prefix_count(family) / 4;
    Peers unpaid = peers;
    if (peers.pods >= kPeersWorthSharing) {
      local_.shared_rules.insert(&rule);
      if (paid_.contains({direction, rule.peers, rule.ports})) unpaid.pods = 0;
    }
    add_numbered_ports(direction, rule.ports, unpaid, family);
    if (direction == Direction::ingress) add_own_named_ports(rule, peers, family);
    if (rule.peers.domains.empty()) return;
    // One ACL for the names' addresses, and up to two for open connections.
    const std::size_t addresses = rule.peers.domains.size() * kUsualDomainAddresses / 2;
    for (const std::size_t listed : {addresses, std::size_t{1}, std::size_t{1}})
      add_numbered_ports(direction, rule.ports, {listed}, family);
  }

  void add_numbered_ports(Direction direction, const PolicyPorts& ports, const Peers& peers, Family family) {
    if (ports.any) add_acls({direction, family, std::nullopt}, 1, peers, 1);
    for (const Protocol protocol : kProtocols)
      add_acls({direction, family, protocol}, 1, peers, masked_ports(ports.ranges, protocol).size());
  }

  void add_own_named_ports(const PolicyRule& rule, const Peers& peers, Family family) {
    for (const PortName& port : rule.ports.names) {
      cost_.other_flows_ += kRowFlows;
      if (is_past_limit()) return;
      std::vector<std::uint16_t> numbers;
      for (const SelectedPod* pod : local_.pods)
        append(numbers, pod->traits->ports_named(port.name, port.protocol));
      const std::size_t addresses = numbers.size();
      sort_unique(numbers);
      add_acls({Direction::ingress, family, port.protocol}, numbers.size(), peers, 1, addresses);
    }
  }

  void add_peers_named_ports(const PolicyRule& rule, Family family) {
    for (const PortName& port : rule.ports.names) {
      cost_.other_flows_ += kRowFlows + rule.peers.prefix_count(family);
      if (is_past_limit()) return;
      const Kind kind{Direction::egress, family, port.protocol};
      for (const PeerQuery& query : named_port_queries(rule.peers, port)) {
        const PeerCounts::Count count = count_(query);
        add_acls(kind, count.numbers, {1}, 1);
        cost_.loads_[kind].peer_flows += kFlowsPerMatch * count.pods;
      }
    }
  }

  PolicyCost& cost_;
  LocalPolicy& local_;
  PeerCounts::Lookup count_;
  const SharedRules& paid_;
  std::size_t limit_;
};

std::vector<PeerQuery> PolicyCost::queries_of(const NetworkPolicy& policy) {
  std::vector<PeerQuery> queries;
  for (const Direction direction : kDirections) {
    for (const PolicyRule& rule : policy.rules(direction)) {
      if (names_sets(direction, rule)) {
        for (const PodSelection& selection : rule.peers.pods) queries.push_back({selection});
      }
      if (direction == Direction::ingress) continue;
      for (const PortName& port : rule.ports.names)
        std::ranges::move(named_port_queries(rule.peers, port), std::back_inserter(queries));
    }
  }
  sort_unique(queries);
  return queries;
}

void PolicyCost::add(const std::vector<Family>& families, LocalPolicy& local, PeerCounts::Lookup count,
                     const SharedRules& paid, std::size_t limit) {
  other_flows_ += kRowFlows;
  Estimator estimator(*this, local, count, paid, limit);
  for (const Family family : families) {
    estimator.add(Direction::ingress, local.policy->ingress, family);
    estimator.add(Direction::egress, local.policy->egress, family);
  }
}

PolicyCost PolicyCost::of(const std::vector<Family>& families, const AclRule& rule, PeerCounts::Lookup count,
                          std::size_t limit) {
  PolicyCost cost;
  LocalPolicy local{nullptr, rule.subjects};
  const PolicyRule counted{rule.peers, rule.ports};
  const SharedRules none;
  Estimator estimator(cost, local, count, none, limit);
  for (const Family family : families) estimator.add(rule.direction, counted, family);
  return cost;
}

std::size_t PolicyCost::allowance(std::size_t families, std::size_t pod_capacity) {
  return kFreeMentions * kFlowsPerMatch * families * pod_capacity;
}

PolicyCost& PolicyCost::operator+=(const PolicyCost& other) {
  other_flows_ += other.other_flows_;
  for (const auto& [kind, load] : other.loads_) {
    Load& own = loads_[kind];
    own = {own.acls + load.acls, own.flows + load.flows, own.peer_flows + load.peer_flows};
  }
  return *this;
}

std::size_t PolicyCost::total(std::size_t allowance) const {
  std::size_t own = other_flows_;
  std::size_t peers = 0;
  for (const auto& [kind, load] : loads_) {
    own += kRowFlows * load.acls + load.flows * (kAclsThatDouble + load.acls) / kAclsThatDouble;
    peers += load.peer_flows * (kAclsThatDouble + load.acls) / kAclsThatDouble;
  }
  return own + peers - std::min(peers, allowance);
}

}  // namespace ovenbird::network
