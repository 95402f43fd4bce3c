#pragma once

#include "network/api/pod_interface.hpp"

namespace ovenbird::network {

// Manifests for OVN-Kubernetes have this type.
inline constexpr std::string_view kOverlayPlugin = "ovn-k8s-cni-overlay";

// The spec.config of a NetworkAttachmentDefinition.
struct NetworkConfig {
  SecondaryNetwork network;  // Without a key and an id.
  std::vector<Subnet> excluded;
  int mtu = 0;
  bool allows_claims = false;

  // Nothing for another plugin's. One of ours that is malformed, or that asks for what Ovenbird does not do,
  // is an Error.
  static std::optional<NetworkConfig> parse(std::string_view text, const kube::Key& definition);

  bool operator==(const NetworkConfig&) const = default;
};

}  // namespace ovenbird::network
