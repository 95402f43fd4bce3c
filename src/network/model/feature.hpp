#pragma once

#include "network/model/cluster_pods.hpp"

namespace ovenbird::network {

// What CNI ADD has to wait for, besides the pod's port.
struct PodRequirements {
  // Some rule restricts the pod, so ovn-controller must have installed everything up to now.
  bool is_restricted = false;
  // The owners of those rules, whose rows the database must not have refused.
  std::vector<std::string> owners;
};

// A feature's constructor takes the Model and ClusterPods, and adds its watches and translators to them.
class Feature {
 public:
  virtual ~Feature() = default;
  // `in` records nothing.
  virtual void require(Inputs& /*in*/, const SelectedPod& /*pod*/, PodRequirements& /*requirements*/) const {}
};

}  // namespace ovenbird::network
