#pragma once

#include "network/egress_ip/egress_rows.hpp"
#include "network/model/feature.hpp"

namespace ovenbird::network {

// EgressIP. An object has rows on this node only while it has a pod or an address here.
class EgressIps : public Feature {
 public:
  EgressIps(Model& model, ClusterPods& pods);

  // The addresses that the objects' statuses give to this node.
  std::set<IpAddress> claims() const;
  // Those of them that the node does not answer for, because another host may have them by now.
  Value<std::set<IpAddress>> fenced;
  // The rest.
  std::set<host::EgressAddress> held() const;

  // The name of the object that applies to one of this node's pods, or nothing.
  std::string object_of(const kube::Key& pod, Family family) const;

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;

 private:
  // All of an object that its pods depend on, so that a move between other nodes reruns none of them.
  struct Selector {
    kube::Key key;
    PodSelection pods;
    PerFamily<bool> families;
    std::optional<host::EgressAddress> claim;

    const PodSelection& selection() const { return pods; }
    bool operator==(const Selector&) const = default;
  };
  // The objects whose sets have a pod, each with its family and whether the pod is local.
  using Memberships = std::set<std::tuple<Symbol, Family, bool>>;

  void derive(const kube::Key& key, Inputs& in);
  std::vector<const Selector*> objects_of(Inputs& in, const SelectedPod& pod, Family family) const;
  void translate_pod(const kube::Key& key, Inputs& in, Outputs& out);
  void flush_rerouted(const SelectedPod& pod, const Memberships& before, const Memberships& after) const;

  Model& model_;
  const ClusterPods& pods_;
  Watched<EgressIp> objects_;
  Stored<Selector> selectors_{model_.engine};
  SelectorIndex<Selector> selectors_by_pod_{model_.engine, selectors_, pods_};
  Stored<IpAddress> claims_{model_.engine};
  Stored<host::EgressAddress> held_{model_.engine};
  Stored<Memberships> memberships_{model_.engine};
  Index<Memberships> local_pods_by_object_;
};

}  // namespace ovenbird::network
