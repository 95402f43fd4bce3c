#pragma once

#include <array>

#include "kube/object.hpp"

namespace ovenbird::network {

// OVN-Kubernetes acts on these, and Ovenbird does not.
inline constexpr auto kIgnoredKinds = std::to_array<kube::Resource>({
    {"k8s.ovn.org/v1", "adminpolicybasedexternalroutes", "AdminPolicyBasedExternalRoute"},
    {"k8s.ovn.org/v1", "clusternetworkconnects", "ClusterNetworkConnect"},
    {"network.openshift.io/v1alpha1", "dnsnameresolvers", "DNSNameResolver"},
    {"k8s.ovn.org/v1", "egressservices", "EgressService"},
    {"k8s.ovn.org/v1alpha1", "networkqoses", "NetworkQoS"},
    {"k8s.ovn.org/v1", "routeadvertisements", "RouteAdvertisements"},
    {"k8s.ovn.org/v1", "vteps", "VTEP"},
});

}  // namespace ovenbird::network
