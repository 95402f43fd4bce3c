#include "network/policy.hpp"

#include <list>

#include "base/text.hpp"
#include "network/matches.hpp"

namespace ovenbird::network {
namespace {

// The groups that each shared ACL is for.
using SharedAcls = std::map<std::pair<Direction, std::string>, std::vector<PortGroup*>>;

std::string port_match(Protocol protocol, std::uint16_t number) {
  return ports_match(protocol, std::array{MaskedPort{number}});
}

// One policy: a port group of the pods that it selects, which drops all but what its rules allow. Any
// policy's allow outranks any policy's drop, so they add up. PolicyCost estimates what this puts out.
class PolicyTranslator {
 public:
  PolicyTranslator(const Site& site, const LocalPolicy& local, const PeerSets& peers, PortGroup& group,
                   std::set<PeerQuery>& queries, SharedAcls& shared)
      : site_(site), local_(local), peers_(peers), queries_(queries), group_(group), shared_(shared) {
    for (const Subject* pod : local.pods) group_.add_pod(*pod->key);
  }

  void add(Direction direction, const NetworkPolicy::Rules& rules) {
    if (!rules) return;
    group_.drop(direction, kIsolatePriority, "ip");
    for (const PolicyRule& rule : *rules) {
      std::vector<Subnet> prefixes;
      for (const Family family : site_.plan().families())
        std::ranges::copy(rule.peers.prefixes(family), std::back_inserter(prefixes));
      std::ranges::sort(prefixes);
      if (direction == Direction::egress) {
        for (const PortName& port : rule.names) add_peers_named_port(rule.peers, prefixes, port);
        if (!rule.any_port && rule.ranges.empty()) continue;
      }
      for (const Family family : site_.plan().families()) {
        const std::vector<std::string> peers = peers_matches(direction, rule.peers, prefixes, family);
        add_numbered_ports(direction, rule, peers);
        if (direction == Direction::egress) continue;
        for (const PortName& port : rule.names) add_own_named_port(peers, port, family);
      }
    }
  }

 private:
  // None when the rule has no peer in the family.
  std::vector<std::string> peers_matches(Direction direction, const PolicyPeers& peers,
                                         const std::vector<Subnet>& prefixes, Family family) {
    if (peers.any || contains(prefixes, Subnet::everything(family))) return {ovn_ip(family)};
    std::vector<std::string> items;
    items.reserve(peers.pods.size() + prefixes.size());
    for (const PodSelection& selection : peers.pods)
      items.push_back("$" + address_set(queries_.insert({selection}).first->set_stem(), family));
    for (const Subnet& prefix : prefixes) {
      if (prefix.family() == family) items.push_back(prefix.str());
    }
    std::vector<std::string> matches;
    for (const auto list : in_lists(items)) {
      matches.push_back(fmt::format("{}.{} == {{{}}}", ovn_ip(family),
                                    direction == Direction::ingress ? "src" : "dst", join(list, ", ")));
    }
    return matches;
  }

  void add_numbered_ports(Direction direction, const PolicyRule& rule,
                          const std::vector<std::string>& peers) {
    const auto allow = [&](const std::string& ports) {
      for (const std::string& some : peers) {
        if (local_.shared_rules.contains(&rule)) {
          shared_[{direction, some + ports}].push_back(&group_);
        } else {
          group_.allow(direction, kAllowPriority, some + ports);
        }
      }
    };
    if (rule.any_port) allow("");
    for (const Protocol protocol : kProtocols) {
      const std::vector<MaskedPort> ports = masked_ports(rule.ranges, protocol);
      for (const auto list : in_lists(ports)) allow(" && " + ports_match(protocol, list));
    }
  }

  // The name may stand for another number in each of the policy's pods.
  void add_own_named_port(const std::vector<std::string>& peers, const PortName& port, Family family) {
    std::map<std::uint16_t, std::vector<IpAddress>> by_number;
    for (const Subject* pod : local_.pods) {
      for (const std::uint16_t number : pod->traits->ports_named(port.name, port.protocol)) {
        if (const IpAddress* address = first_of(pod->addresses, family))
          by_number[number].push_back(*address);
      }
    }
    for (const auto& [number, addresses] : by_number) {
      // Mostly they agree, and then a new pod changes no rule.
      const std::string only =
          addresses.size() == local_.pods.size()
              ? ""
              : fmt::format(" && {}.dst == {{{}}}", ovn_ip(family), join(addresses, ", "));
      for (const std::string& some : peers) {
        group_.allow(Direction::ingress, kAllowPriority,
                     fmt::format("{}{} && {}", some, only, port_match(port.protocol, number)));
      }
    }
  }

  // Only pods have named ports, so "anywhere" and blocks mean the pods there.
  void add_peers_named_port(const PolicyPeers& peers, const std::vector<Subnet>& prefixes,
                            const PortName& port) {
    std::vector<PeerQuery> queries;
    if (peers.any) queries.push_back({.port = port});
    if (!peers.blocks.empty()) queries.push_back({.port = port, .within = prefixes});
    for (const PodSelection& selection : peers.pods) queries.push_back({selection, port});
    for (const PeerQuery& query : queries) {
      queries_.insert(query);
      const std::string stem = query.set_stem();
      for (const std::uint16_t number : peers_.numbers(query)) {
        for (const Family family : site_.plan().families()) {
          group_.allow(Direction::egress, kAllowPriority,
                       fmt::format("{}.dst == ${} && {}", ovn_ip(family), address_set(stem, family, number),
                                   port_match(port.protocol, number)));
        }
      }
    }
  }

  const Site& site_;
  const LocalPolicy& local_;
  const PeerSets& peers_;
  std::set<PeerQuery>& queries_;
  PortGroup& group_;
  SharedAcls& shared_;
};

}  // namespace

std::set<PeerQuery> add_policies(const Site& site, const std::vector<LocalPolicy>& policies,
                                 const PeerSets& peers, ovsdb::Rows& rows) {
  std::set<PeerQuery> queries;
  std::list<PortGroup> groups;
  SharedAcls shared;
  for (const LocalPolicy& local : policies) {
    PortGroup& group = groups.emplace_back(rows, "policy", "NetworkPolicy/" + local.policy->key.str());
    PolicyTranslator translator(site, local, peers, group, queries, shared);
    translator.add(Direction::ingress, local.policy->ingress);
    translator.add(Direction::egress, local.policy->egress);
  }
  for (const auto& [acl, its_groups] : shared)
    PortGroup::allow_for_all(its_groups, acl.first, kAllowPriority, acl.second);
  return queries;
}

void add_isolation(std::string_view kind, const std::vector<LocalPolicy>& policies, ovsdb::Rows& rows) {
  for (const Direction direction : kDirections) {
    std::set<const Subject*> pods;
    for (const LocalPolicy& local : policies) {
      if (local.policy->isolates(direction)) pods.insert(local.pods.begin(), local.pods.end());
    }
    if (pods.empty()) continue;
    PortGroup group(rows, kind, direction == Direction::ingress ? "ingress" : "egress");
    for (const Subject* pod : pods) group.add_pod(*pod->key);
    group.drop(direction, kIsolateInsteadPriority, "ip");
  }
}

void add_quarantine(const kube::Key& pod, ovsdb::Rows& rows) {
  PortGroup group(rows, "quarantine", pod.name_space.str());
  group.add_pod(pod);
  for (const Direction direction : kDirections) group.drop(direction, kIsolatePriority, "ip");
}

}  // namespace ovenbird::network
