#include "network/secondary/secondary_networks.hpp"

#include "network/pods/pod_ports.hpp"
#include "network/topology/topology.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

constexpr OwnerKind kNetworkPeerOwner{"NetworkPeer/"};

using NetworkGroup = Grouped<NetworkOnNode>::Group;

}  // namespace

SecondaryNetworks::SecondaryNetworks(Model& model, ClusterPods& /*pods*/)
    : model_(model),
      networks_(model.engine, model.interfaces.local,
                [](const PodInterface& each) -> NetworkGroup {
                  if (!each.is_in_zone()) return std::nullopt;
                  return {{{.name = each.grant->network.key.str()}, NetworkOnNode::of(*each.grant)}};
                }),
      peers_(model.engine, model.interfaces.on_networks, [&model](const PodInterface& each) -> NetworkGroup {
        if (!each.grant || each.grant->network.topology != NetworkTopology::layer3 ||
            each.node.view() == model.config.name)
          return std::nullopt;
        return {{{each.grant->network.key, each.node.str()}, NetworkOnNode::of(*each.grant)}};
      }) {
  model.northbound(kNetworkOwner)
      .for_each(networks_)
      .translate(std::bind_front(&SecondaryNetworks::translate_network, this));
  model.northbound(kInterfaceOwner)
      .for_each(model.interfaces.local)
      .for_each(model.interfaces.on_networks)
      .translate(std::bind_front(&SecondaryNetworks::translate_interface, this));
  model.northbound(kNetworkPeerOwner)
      .for_each(peers_)
      .translate([this](const kube::Key& key, Inputs& in, Outputs& out) {
        const NetworkOnNode* there = peers_.find(in, key);
        if (const Node* remote = there != nullptr ? remote_node(in, key.name) : nullptr)
          add_network_peer(model_.node(in), *there, *remote, out.rows);
      });
}

std::string SecondaryNetworks::bridge_problem(Inputs& in, const SecondaryNetwork& network) const {
  if (network.topology != NetworkTopology::localnet) return {};
  const LocalNode& node = model_.node(in);
  const std::string bridge = network.physical_network.view() == kPhysicalNetwork
                                 ? node.uplink.bridge
                                 : model_.ovs.get(in)->bridge_for(network.physical_network.view());
  if (bridge.empty()) {
    for (const PhysicalNetwork& each : model_.ovs.get(in)->physical_networks) {
      if (each.name == network.physical_network.view())
        return fmt::format("the physical network {} has no bridge, because {}", each.name, each.problem);
    }
    return fmt::format(
        "the physical network {} is not in the chart's networks.physical, nor in this node's ovn-bridge-mappings",
        network.physical_network.view());
  }
  // The gateway bridge switches normally what is neither the host's nor the gateway router's.
  if (bridge != node.uplink.bridge || (!node.is_routed() && network.vlan != 0)) return {};
  return fmt::format("the physical network {} is the gateway bridge {}, which {}; or map a bridge of its own",
                     network.physical_network.view(), bridge,
                     node.is_routed() ? "has a NIC only in the gateway modes shared and local"
                                      : "carries only networks with a VLAN");
}

void SecondaryNetworks::translate_network(const kube::Key& key, Inputs& in, Outputs& out) {
  const NetworkOnNode* here = networks_.find(in, key);
  if (here == nullptr) return;
  model_.interfaces.on_networks.need(in, {.label_selector = fmt::format("{}={}", kNetworkLabel, key.name)});
  add_network_rows(model_.node(in), *here, bridge_problem(in, here->network).empty(), out.rows);
}

const Node* SecondaryNetworks::remote_node(Inputs& in, const std::string& name) const {
  const Node* remote = model_.nodes.find(in, {.name = name});
  return remote != nullptr && tunnel_endpoint(model_.node(in), *remote) != nullptr ? remote : nullptr;
}

void SecondaryNetworks::translate_interface(const kube::Key& key, Inputs& in, Outputs& out) {
  if (const PodInterface* own = model_.interfaces.local.find(in, key)) {
    if (!own->is_in_zone() || !requests_.is_kept(in, *own)) return;
    const InterfaceGrant& grant = *own->grant;
    ovsdb::Row& port = add_pod_port(model_.config, pod_switch(grant.network), own->port_name(),
                                    own->pod.name_space, {own->pod_uid, grant.assigned}, out.rows);
    if (grant.tunnel_key != 0)
      port.add_entries("options", {{"requested-tnl-key", std::to_string(grant.tunnel_key)}});
    return;
  }
  const PodInterface* other = model_.interfaces.on_networks.find(in, key);
  if (other == nullptr || !other->grant || other->grant->network.topology != NetworkTopology::layer2) return;
  const InterfaceGrant& grant = *other->grant;
  if (const Node* remote = remote_node(in, other->node.str()))
    add_remote_port(out.rows, pod_switch(grant.network), other->port_name(), grant.assigned.mac,
                    grant.assigned.addresses, remote->chassis, grant.tunnel_key);
}

}  // namespace ovenbird::network
