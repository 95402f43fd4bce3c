#pragma once

#include "network/api/egress_qos.hpp"
#include "network/model/feature.hpp"

namespace ovenbird::network {

// Pods' bandwidth annotations and EgressQoS. They are one feature, because of the QoS rows that match a
// packet in one direction, OVN applies only the first.
class Qos : public Feature {
 public:
  Qos(Model& model, ClusterPods& pods);

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;

 private:
  void translate_pod(const kube::Key& key, Inputs& in, Outputs& out) const;
  void translate_marks(const kube::Key& key, Inputs& in, Outputs& out) const;

  Model& model_;
  const ClusterPods& pods_;
  Watched<EgressQos> objects_;
  // Of the local pods that have a limit.
  Stored<Bandwidth> limits_{model_.engine};
};

}  // namespace ovenbird::network
