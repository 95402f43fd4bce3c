#pragma once

#include "network/cluster_policy/lowering.hpp"
#include "network/model/feature.hpp"

namespace ovenbird::network {

// ClusterNetworkPolicy, AdminNetworkPolicy and BaselineAdminNetworkPolicy. Each has rows only on the nodes of
// its subjects.
class ClusterPolicies : public Feature {
 public:
  ClusterPolicies(Model& model, ClusterPods& pods, Acls& acls);

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;

 private:
  struct Placement {
    FirstPriorities priorities;
    bool is_past_limit = false;
    bool operator==(const Placement&) const = default;
  };

  template <class View>
  void watch(Watched<View>& table, const kube::Resource& kind);
  void estimate(const kube::Key& key, Inputs& in);
  void place(Inputs& in);
  void translate(const kube::Key& key, Inputs& in, Outputs& out);
  void guard_against_unknown_pods(Inputs& in, Outputs& out);

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  Watched<ClusterNetworkPolicy> cluster_;
  Watched<AdminNetworkPolicy> admin_;
  Watched<BaselineAdminNetworkPolicy> baseline_;
  // In these tables' keys, the kind stands in the place of a namespace.
  Stored<ClusterPolicy> policies_{model_.engine};
  Stored<PodVersions> subjects_{model_.engine};
  Stored<OrderedCost> costs_{model_.engine};
  Stored<Placement> placements_{model_.engine};
};

}  // namespace ovenbird::network
