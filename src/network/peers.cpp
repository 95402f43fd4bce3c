#include "network/peers.hpp"

#include "network/tables.hpp"
#include "network/topology.hpp"

namespace ovenbird::network {

const IpAddress* tunnel_endpoint(const Site& site, const Node& peer) {
  const Allocation& allocation = peer.allocation;
  if (!peer.problem.empty() || allocation.id == 0 || allocation.id == site.allocation.id ||
      allocation.id > site.plan().last_node_id() || peer.chassis.empty() || peer.chassis == site.chassis) {
    return nullptr;
  }
  for (const Subnet& subnet : allocation.subnets) {
    if (!site.plan().has(subnet.family())) continue;
    if (!site.plan().is_node_subnet(subnet) || subnet.overlaps(site.subnet(subnet.family()))) return nullptr;
  }
  const IpAddress* endpoint = first_of(peer.encap_ips, site.config->encap_ip.family());
  return endpoint != nullptr && *endpoint != site.config->encap_ip ? endpoint : nullptr;
}

// Other nodes' pods, and their gateway routers, are reached through that node's port on the transit switch.
void add_peer(const Site& site, const Node& peer, ovsdb::Rows& northbound, ovsdb::Rows& southbound) {
  const AddressPlan& plan = site.plan();
  const Allocation& allocation = peer.allocation;
  const auto transit =
      site.per_family([&](Family family) { return allocation.transit_address(plan, family); });
  northbound.add(anchors().transit_switch, "ports", nb::kSwitchPort, transit_port_name(peer.key.name))
      .set("type", "remote")
      .set("addresses", port_addresses(mac_for(transit), transit))
      .set_map("options",
               {{"requested-chassis", peer.chassis}, {"requested-tnl-key", std::to_string(allocation.id)}});
  for (const Subnet& pods : allocation.subnets) {
    if (!plan.has(pods.family())) continue;
    const std::string next_hop = first_of(transit, pods.family())->address.str();
    add_route(northbound, anchors().cluster_router, pods, next_hop);
    add_route(northbound, anchors().cluster_router,
              Subnet::host(plan.join[pods.family()].at(allocation.id).address), next_hop);
  }

  ovsdb::StringMap options{{"csum", "true"}};
  if (site.config->encap_port != kGenevePort) options["dst_port"] = std::to_string(site.config->encap_port);
  const ovsdb::Row& encap = southbound.add(sb::kEncap, peer.chassis)
                                .set("type", "geneve")
                                .set("ip", tunnel_endpoint(site, peer)->str())
                                .set("chassis_name", peer.chassis)
                                .set_map("options", options);
  southbound.add(sb::kChassis, peer.chassis)
      .set("hostname", peer.key.name)
      .set("encaps", encap.id())
      .set_map("other_config", {{"is-remote", "true"}});
}

void add_peer_addresses(const Site& site, const Node& peer, ovsdb::Rows& northbound, HostNeeds& host) {
  for (const IpAddress& address : peer.addresses) {
    if (!site.plan().has(address.family())) continue;
    northbound.attach(anchors().node_addresses[address.family()], "addresses", address.str());
    if (!site.is_shared_gateway()) host.egress.nodes.insert(address);
  }
}

}  // namespace ovenbird::network
