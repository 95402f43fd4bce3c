#pragma once

#include "network/api/network_policy.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kMultiNetworkPolicies{"k8s.cni.cncf.io/v1beta1", "multi-networkpolicies",
                                                      "MultiNetworkPolicy"};

struct MultiNetworkPolicy : NetworkPolicy {
  // It holds on the networks of these NetworkAttachmentDefinitions.
  std::vector<kube::Key> definitions;

  static MultiNetworkPolicy read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kMultiNetworkPolicies, key, uid}; }

  bool operator==(const MultiNetworkPolicy&) const = default;
};

// Which network a NetworkAttachmentDefinition is for.
struct DefinedNetwork {
  kube::Key key;
  Symbol name;  // Empty if it is for none of ours.

  static DefinedNetwork read(JsonValue object, kube::Head& head);

  bool operator==(const DefinedNetwork&) const = default;
};

}  // namespace ovenbird::network
