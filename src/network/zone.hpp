#pragma once

#include <memory>

#include "network/model/feature.hpp"
#include "network/model/ipam.hpp"
#include "network/policy/acls.hpp"

namespace ovenbird::network {

// What CNI ADD has to wait for, besides the pod's port.
struct PodRequirements {
  // Some rule restricts the pod, so ovn-controller must have installed everything up to now.
  bool is_restricted = false;
  // The owners of those rules, whose rows the database must not have refused.
  std::vector<std::string> owners;
};

// One node's OVN zone as a function of its inputs: the Model with every feature. It does no I/O and reads no
// clock.
class Zone : public Model {
 public:
  Zone(NodeConfig node_config, host::Uplink first_uplink, Sinks output_sinks);

  Ipam ipam{*this};
  Acls acls{*this};

  // Before the first compile.
  template <class F, class... More>
  void add(More&&... more) {
    features_.push_back(std::make_unique<F>(*this, cluster_pods_, std::forward<More>(more)...));
  }

  template <class F>
  F& feature() {
    for (const auto& each : features_) {
      if (auto* found = dynamic_cast<F*>(each.get())) return *found;
    }
    throw std::logic_error("the feature has not been added");
  }

  PodRequirements requirements(const kube::Key& pod) const;

  // The order in which owners are committed when they cannot all be at once: a pod's port after its ACLs.
  static int rank_of(const std::string& owner);

 private:
  Restrictions restrictions(Inputs& in, const SelectedPod& pod) const;

  ClusterPods cluster_pods_{*this};
  std::vector<std::unique_ptr<Feature>> features_;
};

}  // namespace ovenbird::network
