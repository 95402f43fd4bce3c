#pragma once

#include "network/model/feature.hpp"
#include "network/policy/acls.hpp"

namespace ovenbird::network {

// Multicast among the pods of a namespace that asks for it, across nodes. While no namespace does, there are no rows.
class Multicast : public Feature {
 public:
  Multicast(Model& model, ClusterPods& pods, Acls& acls);

  void require(Inputs& in, const SelectedPod& pod, PodRequirements& requirements) const override;

 private:
  void translate_namespace(const kube::Key& key, Inputs& in, Outputs& out);

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  // Its keys have only a namespace.
  Stored<bool> namespaces_{model_.engine};
  Value<bool> is_used_{model_.engine};
};

}  // namespace ovenbird::network
