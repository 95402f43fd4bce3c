#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/transport.hpp"
#include "kube/object.hpp"
#include "kube/selector.hpp"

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

struct PortRange {
  Protocol protocol = Protocol::tcp;
  std::uint16_t first = 0;
  std::uint16_t last = 65535;

  auto operator<=>(const PortRange&) const = default;
};

struct PortName {
  Symbol name;
  Protocol protocol = Protocol::tcp;

  auto operator<=>(const PortName&) const = default;
};

struct PolicyRule {
  bool any_peer = true;
  std::vector<PodSelection> pods;
  // With each `except` taken out.
  std::vector<Subnet> blocks;

  bool any_port = true;
  std::vector<PortRange> ranges;
  std::vector<PortName> names;

  bool operator==(const PolicyRule&) const = default;
};

struct NetworkPolicy {
  using Rules = std::optional<std::vector<PolicyRule>>;

  kube::Key key;
  kube::Selector pods;
  // Nothing for a direction that is not among its policyTypes.
  Rules ingress;
  Rules egress;

  static NetworkPolicy read(JsonValue object, kube::Head& head);
  bool operator==(const NetworkPolicy&) const = default;
};

inline constexpr kube::Resource kEgressIps{"k8s.ovn.org/v1", "egressips", "EgressIP"};

struct EgressIp {
  struct Item {
    std::string node;
    IpAddress address;

    auto operator<=>(const Item&) const = default;
  };

  kube::Key key;
  std::string uid;
  std::string created;
  std::string resource_version;
  // As the user wrote them.
  std::vector<std::string> addresses;
  PodSelection selection;

  // Sorted.
  std::vector<Item> items;
  // Whether it has ever had an address. Nothing until the cluster manager has looked at it.
  std::optional<bool> enforced;

  static EgressIp read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kEgressIps, key, uid}; }
  // Only the first counts, if someone has written several.
  const Item* item_on(const std::string& node) const;
  bool operator==(const EgressIp&) const = default;
};

}  // namespace ovenbird::network
