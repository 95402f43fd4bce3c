#include "network/zone.hpp"

#include "network/cluster_policy/cluster_policies.hpp"
#include "network/egress_firewall/egress_firewalls.hpp"
#include "network/egress_ip/egress_ips.hpp"
#include "network/gateway/gateway.hpp"
#include "network/multicast/multicast.hpp"
#include "network/pods/pod_ports.hpp"
#include "network/policy/network_policies.hpp"
#include "network/policy/quarantine.hpp"
#include "network/qos/qos.hpp"
#include "network/secondary/multi_network_policies.hpp"
#include "network/secondary/secondary_networks.hpp"
#include "network/services/services.hpp"
#include "network/topology/topology.hpp"

namespace ovenbird::network {

Zone::Zone(NodeConfig node_config, host::Uplink first_uplink, Sinks output_sinks)
    : Model(std::move(node_config), std::move(first_uplink), std::move(output_sinks)) {
  add<Gateway>();
  add<Topology>();
  add<PodPorts>();
  add<Services>();
  add<SecondaryNetworks>();
  add<NetworkPolicies>(acls);
  add<MultiNetworkPolicies>(acls);
  add<ClusterPolicies>(acls);
  add<EgressFirewalls>(acls);
  add<Multicast>(acls);
  acls.add_sets(cluster_pods_);
  add<EgressIps>();
  add<Qos>();
  add<Quarantine>(acls, std::bind_front(&Zone::restrictions, this));
}

Restrictions Zone::restrictions(Inputs& in, const SelectedPod& pod) const {
  Restrictions found;
  for (const auto& each : features_) each->find_restrictions(in, pod, found);
  return found;
}

PodRequirements Zone::requirements(const kube::Key& pod) const {
  Inputs untracked;
  const std::optional<SelectedPod> local = cluster_pods_.local(untracked, pod);
  const Restrictions found = local ? restrictions(untracked, *local) : Restrictions();
  PodRequirements required{.is_restricted = !local || local->is_orphan() || !found.empty(),
                           .owners = transformed(found, &Restriction::owner)};
  required.owners.push_back(kSelectedOwner.name(pod));
  return required;
}

int Zone::rank_of(const std::string& owner) {
  static const std::string topology = Network().owner;
  // They would skip NetworkPolicies that have not left the first tier yet.
  if (owner.starts_with(kFirewallOwner.prefix) || owner == kUnknownPodsOwner.prefix) return 2;
  if (owner == topology || owner.starts_with(kNetworkOwner.prefix)) return 0;
  return owner.starts_with(kPodOwner.prefix) || owner.starts_with(kInterfaceOwner.prefix) ? 3 : 1;
}

}  // namespace ovenbird::network
