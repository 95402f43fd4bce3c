#include "network/policy/acl_rule.hpp"

namespace ovenbird::network {
namespace {

bool has_port(const PolicyPorts& ports, const Connection& connection) {
  const SelectedPod* server = connection.direction == Direction::ingress ? connection.pod : connection.peer;
  const auto in_range = [&](const PortRange& range) {
    return range.protocol == connection.protocol && range.first <= connection.port &&
           connection.port <= range.last;
  };
  const auto by_name = [&](const PortName& port) {
    return port.protocol == connection.protocol && server != nullptr && !server->is_orphan() &&
           contains(server->traits->ports_named(port.name, port.protocol), connection.port);
  };
  return ports.any || std::ranges::any_of(ports.ranges, in_range) ||
         std::ranges::any_of(ports.names, by_name);
}

}  // namespace

bool has_peer(const PolicyPeers& peers, std::span<const Subnet> prefixes, const Connection& connection) {
  const IpAddress& address = connection.peer_address;
  const auto selects = [&](const PodSelection& selection) { return connection.peer->is_in(selection); };
  const auto is_listed = [&](const DomainPattern& pattern) { return contains(peers.domains, pattern); };
  return peers.any || (connection.peer_is_outside && peers.outside == address.family()) ||
         covers(prefixes, address) ||
         (!peers.domains.empty() && !connection.peer_name.empty() &&
          std::ranges::any_of(DomainPattern::matching(connection.peer_name), is_listed)) ||
         (connection.peer != nullptr && (peers.pod_addresses || std::ranges::any_of(peers.pods, selects)));
}

const AclRule* verdict(std::span<const AclRule> rules, const Connection& connection) {
  std::vector<const AclRule*> matching;
  for (const AclRule& rule : rules) {
    if (rule.direction == connection.direction && !rule.only_multicast &&
        contains(rule.subjects, connection.pod) &&
        has_peer(rule.peers, rule.peers.prefixes(connection.peer_address.family()), connection) &&
        has_port(rule.ports, connection))
      matching.push_back(&rule);
  }
  std::ranges::stable_sort(matching, {},
                           [](const AclRule* rule) { return std::pair(rule->tier, -rule->priority); });
  std::optional<AclRule::Tier> passed;
  for (const AclRule* rule : matching) {
    if (rule->tier <= passed) continue;
    if (rule->action != Action::pass) return rule;
    passed = std::max(rule->tier, AclRule::Tier::firewall);
  }
  return nullptr;
}

}  // namespace ovenbird::network
