#pragma once

#include "network/api/views.hpp"
#include "network/model/ranges.hpp"

namespace ovenbird::network {

struct PortName {
  Symbol name;
  Protocol protocol = Protocol::tcp;

  auto operator<=>(const PortName&) const = default;
};

struct IpBlock {
  Subnet cidr;
  // Merged.
  std::vector<Subnet> except;

  auto operator<=>(const IpBlock&) const = default;
};

struct PolicyPeers {
  bool any = true;
  std::vector<PodSelection> pods;
  std::vector<IpBlock> blocks;
  // Upper bounds on prefixes(). Only a policy within its limits is expanded.
  std::size_t v4_prefixes = 0;
  std::size_t v6_prefixes = 0;
  // Everything of that family beyond the pods and OVN's own ranges. No NetworkPolicy sets it.
  std::optional<Family> outside;

  std::size_t prefix_count(Family family) const { return by_family(family, v4_prefixes, v6_prefixes); }
  // The blocks with each `except` taken out. Merged.
  std::vector<Subnet> prefixes(Family family) const;
  auto operator<=>(const PolicyPeers&) const = default;
};

struct PolicyPorts {
  bool any = true;
  std::vector<PortRange> ranges;  // Merged.
  std::vector<PortName> names;

  auto operator<=>(const PolicyPorts&) const = default;
};

struct PolicyRule {
  PolicyPeers peers;
  PolicyPorts ports;

  auto operator<=>(const PolicyRule&) const = default;
};

// As a pod sees it.
enum class Direction { ingress, egress };
inline constexpr std::array kDirections = {Direction::ingress, Direction::egress};

// Unreadable parts fail closed: they isolate more pods and allow less.
struct NetworkPolicy {
  using Rules = std::optional<std::vector<PolicyRule>>;

  kube::Key key;
  kube::Selector pods;
  // Nothing for a direction that is not among its policyTypes.
  Rules ingress;
  Rules egress;
  std::string uid;
  Symbol created;
  std::string problem;
  // If so, `pods` selects every pod.
  bool has_too_long_a_selector = false;

  static NetworkPolicy read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kube::kNetworkPolicies, key, uid}; }
  bool isolates(Direction direction) const {
    return (direction == Direction::ingress ? ingress : egress).has_value();
  }
  std::span<const PolicyRule> rules(Direction direction) const {
    const Rules& own = direction == Direction::ingress ? ingress : egress;
    return own ? std::span(*own) : std::span<const PolicyRule>();
  }
  bool operator==(const NetworkPolicy&) const = default;
};

}  // namespace ovenbird::network
