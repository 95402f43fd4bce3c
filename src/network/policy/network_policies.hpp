#pragma once

#include "network/model/feature.hpp"
#include "network/policy/acls.hpp"
#include "network/policy/policy_limits.hpp"

namespace ovenbird::network {

// Any policy's allow outranks any policy's isolation, so policies add up.
void lower(const LocalPolicy& local, std::vector<AclRule>& rules, const AclLogging& logging = {});

// Those past a limit isolate their pods and allow nothing.
void lower(const PolicyAdmission& admission, std::vector<AclRule>& rules, const AclLogging& logging = {});

// The same, with drops logged too.
std::vector<AclRule> lower_namespace(const PolicyAdmission& admission, const Symbol& name_space,
                                     const AclLogging& logging);
void report_limits(const Model& model, const kube::Resource& kind, const PolicyAdmission& admission);

// NetworkPolicy. A namespace owns the ACLs of its policies, and has them only for pods on this node.
class NetworkPolicies : public Feature {
 public:
  NetworkPolicies(Model& model, ClusterPods& pods, Acls& acls);

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;
  // Those that isolate one of this node's pods.
  std::vector<kube::Reference> isolating(const kube::Key& pod, Direction direction) const;

 private:
  void translate(const kube::Key& key, Inputs& in, Outputs& out);

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  Watched<NetworkPolicy> policies_;
};

}  // namespace ovenbird::network
