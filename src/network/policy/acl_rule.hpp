#pragma once

#include "network/policy/peer_sets.hpp"

namespace ovenbird::network {

// The one form that every policy API is lowered to. See verdict() for how rules decide.
struct AclRule {
  // In the order in which they are asked. The first two share OVN's first tier, so `pass` leaves both.
  enum class Tier { node, firewall, admin, network_policy, baseline };
  // Rules of one origin share a port group with all their subjects. Its external_ids have ovenbird-KIND=NAME.
  struct Origin {
    std::string kind;
    std::string name;
    // Tells apart groups of one origin.
    std::string part;
    // The key of the secondary network that its subjects and peers are on. Empty for the default network.
    Symbol network;
    auto operator<=>(const Origin&) const = default;
  };
  struct Log {
    Symbol severity;  // Empty when it is not logged.
    std::string name;
    auto operator<=>(const Log&) const = default;
  };

  Tier tier = Tier::network_policy;
  // The highest comes first. In the tier `node`, it is relative to the zone's own ACLs.
  int priority = 0;
  // Egress is judged after load balancing, so by the backend's address and port.
  Direction direction;
  std::vector<const SelectedPod*> subjects;
  PolicyPeers peers;
  PolicyPorts ports;
  Action action;
  Origin origin;
  // Which of its origin's rules it is, such as egress[2].
  std::string place;
  Log log;
  bool only_multicast = false;
  // It changes nothing for other ports, so its ACL names none, and need not be expanded again for each new
  // pod.
  bool is_for_all_ports = false;
  // It has so many peers that it goes into a SharedAcl. Its origin's `part` has to be kSharingPart.
  bool is_shared = false;
};

// A policy has another port group while it shares rules, since a key of external_ids is never removed.
inline constexpr const char* kSharingPart = "sharing";

// In the tier `node`.
inline constexpr int kClosedPriority = -1;
inline constexpr int kKnownPodsPriority = -2;
inline constexpr int kUnknownPodsPriority = -3;

// Drops all that no rule of a higher priority allows.
inline AclRule isolation(Direction direction, std::vector<const SelectedPod*> pods, AclRule::Origin origin,
                         int priority = 0, AclRule::Tier tier = AclRule::Tier::network_policy) {
  return {.tier = tier,
          .priority = priority,
          .direction = direction,
          .subjects = std::move(pods),
          .action = Action::drop,
          .origin = std::move(origin)};
}

// A new unicast connection, as one of its ends sees it.
struct Connection {
  Direction direction;
  const SelectedPod* pod;
  IpAddress peer_address;
  const SelectedPod* peer = nullptr;  // Null unless it is a pod.
  bool peer_is_outside = false;
  std::optional<Protocol> protocol;  // None for one without ports, such as ICMP.
  std::uint16_t port = 0;
  // The name for which the cluster's DNS has given the peer's address, if any.
  std::string peer_name;
};

// Whether a rule has the connection's peer. `prefixes` are the peers' own, in the connection's family.
bool has_peer(const PolicyPeers& peers, std::span<const Subnet> prefixes, const Connection& connection);

// The rule that decides, or null where none does and the connection is allowed. In each tier, the matching
// rule with the highest priority counts. If there is none, or it passes, the next tier is asked.
const AclRule* verdict(std::span<const AclRule> rules, const Connection& connection);

}  // namespace ovenbird::network
