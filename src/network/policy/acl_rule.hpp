#pragma once

#include "network/policy/peer_sets.hpp"

namespace ovenbird::network {

// The one form that every policy API is lowered to. Of the rules that match a connection, the highest by
// tier and then by priority decides. What no rule matches is allowed, and so are replies.
struct AclRule {
  // The values are the ACL priorities that `priority` is added to.
  enum class Tier { network_policy = 1000, node = 2000 };
  enum class Action { allow, drop };
  // Rules of one origin share a port group with all their subjects. Its external_ids have ovenbird-KIND=NAME.
  struct Origin {
    std::string kind;
    std::string name;
    auto operator<=>(const Origin&) const = default;
  };

  Tier tier = Tier::network_policy;
  int priority = 0;
  // Egress is judged after load balancing, so by the backend's address and port.
  Direction direction;
  std::vector<const SelectedPod*> subjects;
  PolicyPeers peers;
  PolicyPorts ports;
  Action action;
  Origin origin;
  // It has so many peers that equal rules of different origins become one ACL.
  bool is_shared = false;
};

// Drops all that no rule of a higher priority allows.
inline AclRule isolation(Direction direction, std::vector<const SelectedPod*> pods, AclRule::Origin origin,
                         int priority = 0) {
  return {.priority = priority,
          .direction = direction,
          .subjects = std::move(pods),
          .action = AclRule::Action::drop,
          .origin = std::move(origin)};
}

// Cuts an orphan off from everything but its node.
inline void quarantine(const SelectedPod& pod, std::vector<AclRule>& rules) {
  for (const Direction direction : kDirections)
    rules.push_back(isolation(direction, {&pod}, {"quarantine", pod.key->name_space.str()}));
}

// `use_set` is PeerSets::use(). Rules that select no pods as peers need none.
void add_acls(const AddressPlan& plan, std::span<const AclRule> rules, ovsdb::Rows& rows,
              const std::function<std::vector<std::uint16_t>(const PeerQuery&)>& use_set = {});

// A new connection, as one of its ends sees it.
struct Connection {
  Direction direction;
  const SelectedPod* pod;
  IpAddress peer_address;
  const SelectedPod* peer = nullptr;  // Null unless it is a pod.
  bool peer_is_outside = false;
  std::optional<Protocol> protocol;  // None for one without ports, such as ICMP.
  std::uint16_t port = 0;
};

// The rule that decides, or null.
const AclRule* verdict(std::span<const AclRule> rules, const Connection& connection);

}  // namespace ovenbird::network
