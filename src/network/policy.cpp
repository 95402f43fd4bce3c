#include "network/policy.hpp"

#include "network/acls.hpp"
#include "network/hairpin.hpp"

namespace ovenbird::network {
namespace {

// One policy: a port group of the pods that it selects, which drops all but what its rules allow. Any
// policy's allow outranks any policy's drop, so they add up.
class PolicyTranslator {
 public:
  PolicyTranslator(const Site& site, const NetworkPolicy& policy, const std::vector<const Subject*>& pods,
                   const PeerSets& peers, ovsdb::Rows& rows, std::set<PeerQuery>& queries)
      : site_(site),
        pods_(pods),
        peers_(peers),
        queries_(queries),
        group_(rows, "policy", "NetworkPolicy/" + policy.key.str()) {
    for (const Subject* pod : pods) group_.add_pod(*pod->key);
  }

  void add(Direction direction, const NetworkPolicy::Rules& rules) {
    if (!rules) return;
    group_.drop(direction, kIsolatePriority, "ip");
    for (const PolicyRule& rule : *rules) {
      for (const Family family : site_.plan().families()) {
        if (rule.any_port || !rule.ranges.empty()) add_numbered_ports(direction, rule, family);
        for (const PortName& port : rule.names) {
          if (direction == Direction::ingress) add_own_named_port(rule, port, family);
          if (direction == Direction::egress) add_peers_named_port(rule, port, family);
        }
      }
    }
  }

 private:
  // Nothing when the rule has no peer in the family.
  std::optional<std::string> peers_match(Direction direction, const PolicyRule& rule, Family family) {
    if (rule.any_peer) return ovn_ip(family);
    std::vector<std::string> peers;
    peers.reserve(rule.pods.size() + rule.blocks.size());
    for (const PodSelection& selection : rule.pods)
      peers.push_back("$" + queries_.insert({selection}).first->address_set(family));
    for (const Subnet& block : rule.blocks) {
      if (block == Subnet::everything(family)) return ovn_ip(family);
      if (block.family() == family) peers.push_back(block.str());
    }
    if (peers.empty()) return std::nullopt;
    return fmt::format("{}.{} == {{{}}}", ovn_ip(family), direction == Direction::ingress ? "src" : "dst",
                       join(peers, ", "));
  }

  void add_numbered_ports(Direction direction, const PolicyRule& rule, Family family) {
    if (const auto peers = peers_match(direction, rule, family))
      group_.allow(direction, kAllowPriority,
                   rule.any_port ? *peers : *peers + " && " + ports_match(rule.ranges));
  }

  // The name may stand for another number in each of the policy's pods.
  void add_own_named_port(const PolicyRule& rule, const PortName& port, Family family) {
    std::map<std::uint16_t, std::vector<IpAddress>> by_number;
    for (const Subject* pod : pods_) {
      for (const std::uint16_t number : pod->ports_named(port)) {
        if (const IpAddress* address = first_of(pod->addresses, family))
          by_number[number].push_back(*address);
      }
    }
    for (const auto& [number, addresses] : by_number) {
      const auto peers = peers_match(Direction::ingress, rule, family);
      if (!peers) return;
      // Mostly they agree, and then a new pod changes no rule.
      const std::string only =
          addresses.size() == pods_.size()
              ? ""
              : fmt::format(" && {}.dst == {{{}}}", ovn_ip(family), join(addresses, ", "));
      group_.allow(Direction::ingress, kAllowPriority,
                   fmt::format("{}{} && {}", *peers, only, ports_match({{port.protocol, number, number}})));
    }
  }

  // Only pods have named ports, so "anywhere" and blocks mean the pods there.
  void add_peers_named_port(const PolicyRule& rule, const PortName& port, Family family) {
    std::vector<PeerQuery> queries;
    if (rule.any_peer) queries.push_back({.port = port});
    if (!rule.blocks.empty()) queries.push_back({.port = port, .within = rule.blocks});
    for (const PodSelection& selection : rule.pods) queries.push_back({selection, port});
    for (const PeerQuery& query : queries) {
      queries_.insert(query);
      for (const std::uint16_t number : peers_.numbers(query)) {
        group_.allow(Direction::egress, kAllowPriority,
                     fmt::format("{}.dst == ${} && {}", ovn_ip(family), query.address_set(family, number),
                                 ports_match({{port.protocol, number, number}})));
      }
    }
  }

  const Site& site_;
  const std::vector<const Subject*>& pods_;
  const PeerSets& peers_;
  std::set<PeerQuery>& queries_;
  PortGroup group_;
};

}  // namespace

std::set<PeerQuery> add_policies(const Site& site, const std::vector<const NetworkPolicy*>& policies,
                                 const std::vector<Subject>& pods, const PeerSets& peers, ovsdb::Rows& rows) {
  std::set<PeerQuery> queries;
  std::map<const Subject*, std::vector<const NetworkPolicy*>> policies_by_pod;
  for (const NetworkPolicy* policy : policies) {
    std::vector<const Subject*> selected;
    for (const Subject& pod : pods) {
      if (pod.traits == nullptr || !policy->pods.matches(pod.traits->labels)) continue;
      selected.push_back(&pod);
      policies_by_pod[&pod].push_back(policy);
    }
    if (selected.empty()) continue;
    PolicyTranslator translator(site, *policy, selected, peers, rows, queries);
    translator.add(Direction::ingress, policy->ingress);
    translator.add(Direction::egress, policy->egress);
  }
  for (const auto& [pod, its_policies] : policies_by_pod) add_hairpin_rules(site, *pod, its_policies, rows);
  return queries;
}

void add_quarantine(const kube::Key& pod, ovsdb::Rows& rows) {
  PortGroup group(rows, "quarantine", pod.name_space.str());
  group.add_pod(pod);
  for (const Direction direction : {Direction::ingress, Direction::egress})
    group.drop(direction, kIsolatePriority, "ip");
}

}  // namespace ovenbird::network
