#pragma once

#include "network/model/feature.hpp"
#include "network/policy/acls.hpp"

namespace ovenbird::network {

// Multicast among the pods of a namespace that asks for it, across nodes. While no namespace does, there are
// no rows.
class Multicast : public Feature {
 public:
  Multicast(Model& model, ClusterPods& pods, Acls& acls);

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;

 private:
  void find_nodes(const kube::Key& key, Inputs& in);
  void translate_namespace(const kube::Key& key, Inputs& in, Outputs& out);

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  // The keys of these two have only a namespace.
  Stored<bool> namespaces_{model_.engine};
  // For those with pods here: the other nodes that have some.
  Stored<std::vector<kube::Key>> nodes_{model_.engine};
  Index<std::vector<kube::Key>> namespaces_by_node_{model_.engine, nodes_, std::identity()};
  Value<bool> is_used_{model_.engine};
};

}  // namespace ovenbird::network
