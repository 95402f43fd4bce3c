#pragma once

#include "network/model/cluster_pods.hpp"

namespace ovenbird::network {

// Whether the selection picks the namespace that stands for the hosts' network, and so the nodes.
inline bool selects_hosts(const PodSelection& selection, const Symbol& name, const kube::Labels& labels) {
  return !selection.only_pods && selection.pods.requirements.empty() &&
         selection.has_namespace(name, &labels);
}

// Every address at which any pod can reach the node.
void add_peer_addresses(const AddressPlan& plan, const Node& node, std::vector<IpAddress>& addresses);

// The nodes, as peers of policies.
class NodePeers {
 public:
  explicit NodePeers(Model& model);

  // Those that the selector picks, with every address at which a pod can reach them.
  std::vector<IpAddress> addresses(Inputs& in, const kube::Selector& selector) const;

  // If the selection stands for the hosts' network: the addresses that pods see connections from there under.
  std::span<const IpAddress> host_network(Inputs& in, const PodSelection& selection) const;

 private:
  struct HostNetwork {
    Symbol name;
    kube::Labels labels;
    std::vector<IpAddress> addresses;
    bool operator==(const HostNetwork&) const = default;
  };

  const Model& model_;
  // Changes only with what addresses() uses of a node.
  Source selectable_;
  Value<std::optional<HostNetwork>> host_network_;
};

}  // namespace ovenbird::network
