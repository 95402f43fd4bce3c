#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "kube/object.hpp"
#include "kube/selector.hpp"
#include "network/ranges.hpp"

// The views of the objects that guard pods.
namespace ovenbird::network {

struct Namespace {
  kube::Key key;
  kube::Labels labels;

  static Namespace read(JsonValue object, kube::Head& head);
  bool operator==(const Namespace&) const = default;
};

// A set of pods: those of one namespace, or else of the namespaces that a selector picks.
struct PodSelection {
  Symbol name_space;
  kube::Selector namespaces;
  kube::Selector pods;

  auto operator<=>(const PodSelection&) const = default;
};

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
  // At most how many prefixes() has. Only a policy within its limits is expanded.
  std::size_t v4_prefixes = 0;
  std::size_t v6_prefixes = 0;

  std::size_t prefix_count(Family family) const { return by_family(family, v4_prefixes, v6_prefixes); }
  // The blocks with each `except` taken out. Merged.
  std::vector<Subnet> prefixes(Family family) const;
  auto operator<=>(const PolicyPeers&) const = default;
};

struct PolicyRule {
  PolicyPeers peers;
  bool any_port = true;
  // Merged.
  std::vector<PortRange> ranges;
  std::vector<PortName> names;

  auto operator<=>(const PolicyRule&) const = default;
};

// As a pod sees it.
enum class Direction { ingress, egress };
inline constexpr std::array kDirections = {Direction::ingress, Direction::egress};

// What cannot be read of it isolates more pods and allows less.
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
  // `pods` then picks them all.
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

inline constexpr kube::Resource kEgressIps{"k8s.ovn.org/v1", "egressips", "EgressIP"};
// While its CRD is missing, the kind is asked for this often.
inline constexpr std::chrono::seconds kEgressIpAbsenceInterval{2};

struct EgressIp {
  struct Item {
    std::string node;
    IpAddress address;

    auto operator<=>(const Item&) const = default;
  };

  // An address was taken from this node because it did not answer probes.
  struct Failover {
    std::string node;
    std::string boot_id;
    std::string time;

    bool operator==(const Failover&) const = default;
  };

  kube::Key key;
  std::string uid;
  std::string created;
  std::string resource_version;
  // As the user wrote them.
  std::vector<std::string> addresses;
  // Those that it lists an address of. It leaves the pods' other family alone.
  PerFamily<bool> families;
  PodSelection selection;

  // Sorted.
  std::vector<Item> items;
  std::vector<Failover> failovers;
  // A part cannot be read. It then has no addresses, and so drops what it selects.
  std::string problem;

  static EgressIp read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kEgressIps, key, uid}; }
  // Only the first counts, if someone has written several.
  const Item* item_on(const std::string& node) const;
  bool operator==(const EgressIp&) const = default;
};

}  // namespace ovenbird::network
