#pragma once

#include <string_view>

#include "host/pod_link.hpp"
#include "network/api/views.hpp"

// The k8s.ovn.org annotations, both ways.
namespace ovenbird::network {

inline constexpr const char* kPodNetworks = "k8s.ovn.org/pod-networks";
inline constexpr const char* kNetworkStatus = "k8s.v1.cni.cncf.io/network-status";
inline constexpr const char* kPrimaryNetworkLabel = "k8s.ovn.org/primary-user-defined-network";
inline constexpr const char* kMulticastEnabled = "k8s.ovn.org/multicast-enabled";

// Why a node does not enforce policies as they are written, by Kind/name or Kind/namespace/name.
using PolicyFailures = std::map<std::string, std::string>;
PolicyFailures read_policy_failures(const Node& node);

// These ignore an annotation that is not ours.
void read_node_annotation(std::string_view name, std::string_view value, Node& node);
void read_pod_annotation(std::string_view name, std::string_view value, Pod& pod);

// Whether the text has only letters, digits and "-_.", and so stays text in OVN's options.
bool is_plain_name(std::string_view text);

// What the cluster manager writes on a Node.
kube::Annotations allocation_annotations(const Node& node, const NodeAllocation& allocation);

// What the agent writes on its Node.
kube::Annotations agent_annotations(const Node& node, const NodeConfig& config, const host::Uplink& uplink,
                                    const std::string& chassis,
                                    const std::vector<Subnet>& unreachable_networks,
                                    const PolicyFailures& failures = {});
// Equal to Node::agent_annotations_digest when the Node has exactly these.
std::size_t digest(const kube::Annotations& annotations);

// One of a pod's interfaces, as its annotations show it.
struct AnnotatedInterface {
  // kDefaultNetwork, or the namespace and name of a definition.
  std::string network;
  std::string interface;
  PodAddresses assigned;
  std::vector<host::PodLink::Path> routes;
  int tunnel_key = 0;
};

// Those that the pod lacks, with other programs' entries kept.
kube::Annotations pod_annotations(const Pod& pod, std::span<const AnnotatedInterface> interfaces);

}  // namespace ovenbird::network
