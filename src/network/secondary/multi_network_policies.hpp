#pragma once

#include "network/api/multi_network_policy.hpp"
#include "network/model/feature.hpp"
#include "network/policy/acls.hpp"

namespace ovenbird::network {

// MultiNetworkPolicy. It is watched only while the node has a pod on a secondary network.
class MultiNetworkPolicies : public Feature {
 public:
  MultiNetworkPolicies(Model& model, ClusterPods& pods, Acls& acls);

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;

  // Whether all that a new interface's rules follow from has been read.
  bool is_listed() const;
  // Those that isolate one of this node's pods on a network.
  std::vector<kube::Reference> isolating(const kube::Key& pod, int network_id, Direction direction) const;

 private:
  // One namespace's local interfaces on one network, and its policies for that.
  struct Share {
    const SecondaryNetwork* network = nullptr;
    std::vector<SelectedPod> pods;
    std::vector<const NetworkPolicy*> policies;
  };

  // Those with a policy, by the network's key.
  std::map<Symbol, Share> shares_of(Inputs& in, const Symbol& name_space) const;
  void translate(const kube::Key& key, Inputs& in, Outputs& out);
  void translate_refused(const kube::Key& key, Inputs& in, Outputs& out);

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  OnDemand<MultiNetworkPolicy> policies_;
  OnDemand<DefinedNetwork> definitions_;
  Index<PodInterface> by_namespace_;
  // Has a key for each namespace with such a pod here.
  Grouped<bool> namespaces_;
};

}  // namespace ovenbird::network
