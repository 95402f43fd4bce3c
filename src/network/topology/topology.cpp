#include "network/topology/topology.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {

namespace {

// Other nodes' pods, and their gateway routers, are reached through that node's port on the transit switch.
void add_remote_node(const LocalNode& node, const Node& remote, ovsdb::Rows& northbound) {
  const AddressPlan& plan = node.plan();
  const NodeAllocation& allocation = remote.allocation;
  const auto transit =
      node.per_family([&](Family family) { return allocation.transit_address(plan, family); });
  add_remote_port(northbound, node.network().transit_switch,
                  transit_port_name(node.network().row_name(remote.key.name)), mac_for(transit), transit,
                  remote.chassis, allocation.id);
  for (const Subnet& pods : allocation.subnets) {
    if (!plan.has(pods.family())) continue;
    const std::string next_hop = first_of(transit, pods.family())->address.str();
    add_route(northbound, node.network().cluster_router, pods, next_hop);
    add_route(northbound, node.network().cluster_router,
              Subnet::host(plan.join[pods.family()].at(allocation.id).address), next_hop);
  }
}

void add_remote_chassis(const LocalNode& node, const Node& remote, ovsdb::Rows& southbound) {
  ovsdb::StringMap options{{"csum", "true"}};
  if (node.config->encap_port != kGenevePort) options["dst_port"] = std::to_string(node.config->encap_port);
  const ovsdb::Row& encap = southbound.add(sb::kEncap, remote.chassis)
                                .set("type", "geneve")
                                .set("ip", tunnel_endpoint(node, remote)->str())
                                .set("chassis_name", remote.chassis)
                                .set_map("options", options);
  southbound.add(sb::kChassis, remote.chassis)
      .set("hostname", remote.key.name)
      .set("encaps", encap.id())
      .set_map("other_config", {{"is-remote", "true"}});
}

// Traffic to a node's own address never takes an egress IP.
void add_node_addresses(const LocalNode& node, const Node& remote, ovsdb::Rows& northbound, HostNeeds& host) {
  for (const IpAddress& address : remote.addresses) {
    if (!node.plan().has(address.family())) continue;
    northbound.attach(node.network().node_addresses[address.family()], "addresses", address.str());
    if (!node.is_shared_gateway()) host.egress.nodes.insert(address);
  }
}

void add_management_port(const LocalNode& node, const OvsState& ovs, ovsdb::Rows& rows) {
  const Mac mac = mac_for(node.per_family([&](Family family) { return node.management_address(family); }));
  ovs.add_port(rows, *ovs.integration_bridge, kManagementPort)
      .set("type", "internal")
      .set("mac", mac.str())
      .set("mtu_request", node.config->mtu)
      .set_map("external_ids", {{"iface-id", management_port_name(node.row_name())}});
}

}  // namespace

const IpAddress* tunnel_endpoint(const LocalNode& node, const Node& remote) {
  const NodeAllocation& allocation = remote.allocation;
  if (!remote.problem.empty() || allocation.id == 0 || allocation.id == node.allocation.id ||
      allocation.id > node.plan().last_node_id() || remote.chassis.empty() ||
      remote.chassis == node.chassis) {
    return nullptr;
  }
  for (const Subnet& subnet : allocation.subnets) {
    if (!node.plan().has(subnet.family())) continue;
    if (!node.plan().is_node_subnet(subnet) || subnet.overlaps(node.subnet(subnet.family()))) return nullptr;
  }
  const IpAddress* endpoint = first_of(remote.encap_ips, node.config->encap_ip.family());
  return endpoint != nullptr && *endpoint != node.config->encap_ip ? endpoint : nullptr;
}

Topology::Topology(Model& model, ClusterPods& /*pods*/) {
  model.northbound({model.config.plan.pod_network.owner})
      .translate(
          [&](const kube::Key&, Inputs& in, Outputs& out) { add_zone_rows(model.node(in), out.rows); });

  model.vswitch({"management port"}, Phase::translate)
      .translate([&](const kube::Key&, Inputs& in, Outputs& out) {
        if (const OvsState& ovs = *model.ovs.get(in); ovs.integration_bridge)
          add_management_port(model.node(in), ovs, out.rows);
      });

  model.northbound(kNodeOwner)
      .for_each(model.nodes)
      .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
        const Node* remote = model.nodes.find(in, key);
        if (remote == nullptr || key == model.node_key()) return;
        const LocalNode& node = model.node(in);
        add_node_addresses(node, *remote, out.rows, out.host);
        if (const IpAddress* endpoint = tunnel_endpoint(node, *remote)) {
          add_remote_node(node, *remote, out.rows);
          if (node.config->datapath == Datapath::userspace) out.host.tunnel_endpoint = *endpoint;
        }
      });

  model.southbound(kNodeOwner)
      .for_each(model.nodes)
      .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
        const Node* remote = key != model.node_key() ? model.nodes.find(in, key) : nullptr;
        if (remote != nullptr && tunnel_endpoint(model.node(in), *remote) != nullptr)
          add_remote_chassis(model.node(in), *remote, out.rows);
      });
}

}  // namespace ovenbird::network
