#pragma once

#include "network/secondary/interface_requests.hpp"
#include "network/secondary/network_rows.hpp"

namespace ovenbird::network {

// The secondary networks that this node has a pod on, with their ports here and their ways to other nodes.
class SecondaryNetworks : public Feature {
 public:
  SecondaryNetworks(Model& model, ClusterPods& pods);

  // Why a localnet network cannot reach its physical network from this node, or nothing.
  std::string bridge_problem(Inputs& in, const SecondaryNetwork& network) const;

 private:
  void translate_network(const kube::Key& key, Inputs& in, Outputs& out);
  void translate_interface(const kube::Key& key, Inputs& in, Outputs& out);
  // Null if there is no tunnel to it.
  const Node* remote_node(Inputs& in, const std::string& name) const;

  Model& model_;
  InterfaceRequests requests_{model_};
  // By the network's key.
  Grouped<NetworkOnNode> networks_;
  // For layer3: by the network's key and another node's name.
  Grouped<NetworkOnNode> peers_;
};

}  // namespace ovenbird::network
