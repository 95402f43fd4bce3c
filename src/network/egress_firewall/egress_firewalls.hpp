#pragma once

#include "network/api/egress_firewall.hpp"
#include "network/model/feature.hpp"
#include "network/policy/ordered_rules.hpp"

namespace ovenbird::network {

// What a firewall's rules share, for lower(). The pods are those of its namespace.
AclRule first_rule(const EgressFirewall& firewall, std::span<const SelectedPod> pods);
// What stays among the pods is none of a firewall's business.
void add_exemptions(const AclRule& first, std::vector<AclRule>& rules);

// EgressFirewall. It has rows only on the nodes of its namespace's pods.
class EgressFirewalls : public Feature {
 public:
  EgressFirewalls(Model& model, ClusterPods& pods, Acls& acls);

  void find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const override;

 private:
  const EgressFirewall* firewall_of(Inputs& in, const Symbol& name_space) const;
  void translate(const kube::Key& key, Inputs& in, Outputs& out);

  Model& model_;
  const ClusterPods& pods_;
  Acls& acls_;
  Watched<EgressFirewall> firewalls_;
};

}  // namespace ovenbird::network
