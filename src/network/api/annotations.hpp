#pragma once

#include <string_view>

#include "host/pod_link.hpp"
#include "network/api/views.hpp"

// The k8s.ovn.org annotations, both ways.
namespace ovenbird::network {

inline constexpr const char* kPodNetworks = "k8s.ovn.org/pod-networks";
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

kube::Annotations pod_annotations(const Pod& pod, const std::string& network, const PodAddresses& assigned,
                                  const std::vector<host::PodLink::Path>& routes);

}  // namespace ovenbird::network
