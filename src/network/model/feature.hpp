#pragma once

#include "network/api/network_policy.hpp"
#include "network/model/cluster_pods.hpp"

namespace ovenbird::network {

// Rows that a local pod must not run without. CNI ADD waits for them, and Quarantine stands in for them.
struct Restriction {
  struct Closure {
    Direction direction;
    // Only towards addresses outside the cluster, of this family.
    std::optional<Family> outside;
    // What the owner's earlier rows allow stays allowed.
    bool keeps_allowed = false;
  };

  std::string owner;
  // What is closed while the database refuses the owner's rows.
  std::vector<Closure> closures;
  // The rows find the pod by its labels, so they lose it when it becomes an orphan.
  bool needs_labels = false;
};
using Restrictions = std::vector<Restriction>;

// A feature's constructor takes the Model and ClusterPods, and adds its watches and translators to them.
class Feature {
 public:
  virtual ~Feature() = default;
  // For an orphan, all that it may have been under.
  virtual void find_restrictions(Inputs& /*in*/, const SelectedPod& /*pod*/, Restrictions& /*found*/) const {}
};

}  // namespace ovenbird::network
