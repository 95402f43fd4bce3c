#include "network/secondary/network_rows.hpp"

#include "network/model/model.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

Network rows_of(const SecondaryNetwork& network) {
  return Network(network.subnets, network.key.str(), network.id);
}

std::string localnet_port_of(const SecondaryNetwork& network) {
  return row_name(network.key.view(), "ovn_localnet_port");
}

// Every layer3 network has the default one's transit addresses, on a switch of its own.
std::vector<Subnet> transit_addresses(const AddressPlan& plan, const SecondaryNetwork& network, int node_id) {
  return transformed(network.subnets,
                     [&](const ClusterSubnet& subnet) { return plan.transit[subnet.family()].at(node_id); });
}

void add_layer3(const LocalNode& node, const NetworkOnNode& here, const Network& network, ovsdb::Rows& rows) {
  rows.add(nb::kRouter, network.row_name(kClusterRouter))
      .set_map("options", {{"requested-tnl-key", std::to_string(network.router_key())}});
  connect_router(
      rows, network.cluster_router, network.node_switch, "s", network.row_name(node.name()),
      transformed(here.node_subnets, [](const Subnet& subnet) { return subnet.at(kRouterOffset); }));
  add_transit_switch(node, network, transit_addresses(node.plan(), here.network, node.allocation.id), rows);
}

}  // namespace

NetworkOnNode NetworkOnNode::of(const InterfaceGrant& grant) {
  if (grant.network.topology != NetworkTopology::layer3) return {grant.network};
  return {grant.network, transformed(grant.assigned.addresses, &Subnet::network)};
}

ovsdb::RowId pod_switch(const SecondaryNetwork& network) {
  return ovsdb::RowId::of(kNetworkOwner.name({.name = network.key.str()}), nb::kSwitch,
                          row_name(network.key.view(), kNodeSwitch));
}

std::string localnet_patch_name(const SecondaryNetwork& network) {
  return "patch-br-int-to-" + localnet_port_of(network);
}

void add_network_rows(const LocalNode& node, const NetworkOnNode& here, bool is_bridged, ovsdb::Rows& rows) {
  const SecondaryNetwork& shape = here.network;
  const Network network = rows_of(shape);
  const std::string name =
      network.row_name(shape.topology == NetworkTopology::layer3
                           ? node.name()
                           : fmt::format("ovn_{}_switch", topology_name(shape.topology)));
  ovsdb::StringMap config{{"requested-tnl-key", std::to_string(network.switch_key())}};
  if (shape.topology == NetworkTopology::layer2)
    config = {{"interconn-ts", name}, {"requested-tnl-key", std::to_string(network.transit_key())}};
  rows.add(nb::kSwitch, network.row_name(kNodeSwitch)).set("name", name).set_map("other_config", config);
  // Without IPAM, its pods may well be routers, which see only one direction of a connection.
  if (!shape.subnets.empty()) track_connections(network.node_switch, rows);

  if (shape.topology == NetworkTopology::layer3) add_layer3(node, here, network, rows);
  if (shape.topology != NetworkTopology::localnet || !is_bridged) return;
  ovsdb::Row& port = rows.add(network.node_switch, "ports", nb::kSwitchPort, localnet_port_of(shape))
                         .set("type", "localnet")
                         .set("addresses", "unknown")
                         .set_map("options", {{"network_name", shape.physical_network.str()}});
  if (shape.vlan != 0) port.set("tag_request", shape.vlan);
}

void add_network_peer(const LocalNode& node, const NetworkOnNode& there, const Node& remote,
                      ovsdb::Rows& rows) {
  const Network network = rows_of(there.network);
  const std::vector<Subnet> transit = transit_addresses(node.plan(), there.network, remote.allocation.id);
  add_remote_port(rows, network.transit_switch, transit_port_name(network.row_name(remote.key.name)),
                  mac_for(transit), transit, remote.chassis, remote.allocation.id);
  for (const Subnet& pods : there.node_subnets) {
    if (const Subnet* next_hop = first_of(transit, pods.family()))
      add_route(rows, network.cluster_router, pods, next_hop->address.str());
  }
}

void track_connections(const ovsdb::RowId& on_switch, ovsdb::Rows& rows) {
  rows.add(on_switch, "acls", nb::kAcl, "tracking on " + on_switch.uuid.str())
      .set("direction", "from-lport")
      .set("match", "0")
      .set("action", "allow-related");
}

}  // namespace ovenbird::network
