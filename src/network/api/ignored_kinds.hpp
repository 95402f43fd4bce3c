#pragma once

#include <array>

#include "kube/object.hpp"

namespace ovenbird::network {

// OVN-Kubernetes acts on these, and Ovenbird does not.
inline constexpr auto kIgnoredKinds = std::to_array<kube::Resource>({
    {"k8s.ovn.org/v1", "adminpolicybasedexternalroutes", "AdminPolicyBasedExternalRoute"},
    {"k8s.ovn.org/v1", "clusternetworkconnects", "ClusterNetworkConnect"},
    {"k8s.ovn.org/v1", "clusteruserdefinednetworks", "ClusterUserDefinedNetwork"},
    {"network.openshift.io/v1alpha1", "dnsnameresolvers", "DNSNameResolver"},
    {"k8s.ovn.org/v1", "egressservices", "EgressService"},
    {"k8s.cni.cncf.io/v1alpha1", "ipamclaims", "IPAMClaim"},
    {"k8s.cni.cncf.io/v1beta1", "multi-networkpolicies", "MultiNetworkPolicy"},
    {"k8s.cni.cncf.io/v1", "network-attachment-definitions", "NetworkAttachmentDefinition"},
    {"k8s.ovn.org/v1alpha1", "networkqoses", "NetworkQoS"},
    {"k8s.ovn.org/v1", "routeadvertisements", "RouteAdvertisements"},
    {"k8s.ovn.org/v1", "userdefinednetworks", "UserDefinedNetwork"},
    {"k8s.ovn.org/v1", "vteps", "VTEP"},
});

// Other plugins have NetworkAttachmentDefinitions too. `config` is the object's spec.config.
inline bool is_for_ovn_kubernetes(const kube::Resource& kind, std::string_view config) {
  return kind.kind != "NetworkAttachmentDefinition" || config.contains("ovn-k8s-cni-overlay");
}

}  // namespace ovenbird::network
