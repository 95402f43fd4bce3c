#pragma once

#include "network/api/domain_pattern.hpp"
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

  // No NetworkPolicy sets the rest.
  // Everything of that family beyond the pods and OVN's own ranges.
  std::optional<Family> outside;
  // Each address that a pod may be given, whether or not one has it.
  bool pod_addresses = false;
  // The addresses that the cluster's DNS gives for these.
  std::vector<DomainPattern> domains;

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

// The rules of one NetworkPolicy that have the same peers.
struct PolicyRule {
  struct Part {
    std::size_t index = 0;
    PolicyPorts ports;
    auto operator<=>(const Part&) const = default;
  };
  static constexpr std::size_t kMaxParts = 8;

  PolicyPeers peers;
  PolicyPorts ports;
  // The first one's place in the policy.
  std::size_t index = 0;
  // Each of them, if there are from two to kMaxParts.
  std::vector<Part> parts;

  auto operator<=>(const PolicyRule&) const = default;
};

// As a pod sees it.
enum class Direction { ingress, egress };
inline constexpr std::array kDirections = {Direction::ingress, Direction::egress};
constexpr const char* direction_name(Direction direction) {
  return direction == Direction::ingress ? "ingress" : "egress";
}
// As the names in ACL logs have it.
constexpr const char* direction_title(Direction direction) {
  return direction == Direction::ingress ? "Ingress" : "Egress";
}

// A selector on kubernetes.io/metadata.name becomes that namespace, so both forms share an address set.
void settle_namespace(PodSelection& selection);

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
  Symbol ignored;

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
