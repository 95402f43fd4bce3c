#include "network/egress.hpp"

#include "network/acls.hpp"
#include "network/peers.hpp"
#include "network/tables.hpp"
#include "network/topology.hpp"

namespace ovenbird::network {
namespace {

std::string pod_set_name(const std::string& name, Family family) {
  return fmt::format("{}_{}", set_name("egress", name), ovn_ip(family));
}

// A gateway router that shares the uplink translates to an address on its network, and the host to any other.
IpAddress way_out(const Site& site, const host::EgressAddress& held) {
  const Family family = held.address.family();
  return (held.is_on_uplink() ? site.join_address(family) : site.management_address(family)).address;
}

std::vector<std::string> other_holders(const Site& site, const EgressIp& egress, Family family,
                                       const kube::Store<Node>& nodes) {
  std::vector<std::string> next_hops;
  for (const EgressIp::Item& item : egress.items) {
    const Node* peer = item.node != site.name() ? nodes.find({.name = item.node}) : nullptr;
    if (item.address.family() == family && egress.item_on(item.node) == &item && peer != nullptr &&
        tunnel_endpoint(site, *peer) != nullptr) {
      next_hops.push_back(peer->allocation.transit_address(site.plan(), family).address.str());
    }
  }
  return next_hops;
}

void steer(ovsdb::Rows& rows, const std::string& port, const std::string& from_pods,
           const std::vector<std::string>& next_hops) {
  add_routing_policy(rows, anchors().cluster_router, kEgressPriority,
                     fmt::format(R"(inport == "{}" && {})", port, from_pods),
                     next_hops.empty() ? "drop" : "reroute")
      .set_all("nexthops", next_hops);
}

void add_snat(const Site& site, const IpAddress& address, const std::string& from_pods, ovsdb::Rows& rows) {
  for (const ClusterSubnet& pods : site.plan().cluster_subnets) {
    if (pods.family() != address.family()) continue;
    rows.add(gateway_router_id(site), "nat", nb::kNat, pods.range.str())
        .set("type", "snat")
        .set("logical_ip", pods.range.str())
        .set("external_ip", address.str())
        .set("match", fmt::format("pkt.mark == {} && {}", kEgressMark, from_pods))
        .set("priority", kEgressPriority);
  }
}

}  // namespace

std::string egress_owner(const std::string& name) { return "EgressIP/" + name; }

bool add_selected_pod(const Site& site, const EgressIp& egress, const Subject& pod, Family family,
                      ovsdb::Rows& rows, HostEgress& host) {
  const auto claim = egress_claim(site, egress);
  if (!pod.is_local && !claim) return false;
  const std::string& name = egress.key.name;
  for (const IpAddress& address : pod.addresses) {
    if (address.family() != family) continue;
    rows.attach(ovsdb::RowId::of(egress_owner(name), nb::kAddressSet, pod_set_name(name, address.family())),
                "addresses", address.str());
    if (claim && !claim->is_on_uplink() && claim->address.family() == address.family()) {
      host.pods.try_emplace(address, claim);
    } else if (pod.is_local && !site.is_shared_gateway()) {
      host.pods.try_emplace(address);
    }
  }
  return true;
}

std::optional<host::EgressAddress> egress_claim(const Site& site, const EgressIp& egress) {
  const EgressIp::Item* item = egress.item_on(site.name());
  if (item == nullptr || !site.plan().has(item->address.family())) return std::nullopt;
  const IpAddress& address = item->address;
  if (contains(site.host_addresses(address.family()), address) ||
      !any_contains(site.uplink.host_addresses, address))
    return std::nullopt;
  if (site.is_routed() || !site.uplink.address[address.family()]->contains(address)) {
    for (const auto& [network, link] : site.uplink.other_networks) {
      if (network.contains(address)) return host::EgressAddress{address, link};
    }
  }
  return site.is_routed() ? std::nullopt : std::optional(host::EgressAddress{address});
}

void bar_from_outside(const Subject& pod, Family family, ovsdb::Rows& rows) {
  PortGroup group(rows, "refused", family_name(family));
  group.add_pod(*pod.key);
  group.drop(Direction::egress, kZonePriority,
             fmt::format("{}.dst == ${}", ovn_ip(family), outside_set_name(family)));
}

void add_egress_ip(const Site& site, const EgressIp& egress, const std::optional<host::EgressAddress>& held,
                   const kube::Store<Node>& nodes, ovsdb::Rows& rows) {
  for (const Family family : site.plan().families()) {
    if (!egress.families[family]) continue;
    const std::string pods = pod_set_name(egress.key.name, family);
    const std::string from_pods = fmt::format("{}.src == ${}", ovn_ip(family), pods);
    rows.add(nb::kAddressSet, pods);
    // Only the switch knows which packets are replies, and those go back the way that their request came.
    rows.add(anchors().node_switch, "qos_rules", nb::kQos, pods)
        .set("direction", "from-lport")
        .set("priority", kEgressPriority)
        .set("match", fmt::format("{} && {}.dst == ${} && ct.trk && ct.rpl", from_pods, ovn_ip(family),
                                  outside_set_name(family)))
        .set_entry("action", "mark", kReplyMark);
    // The mark lets the uplink's bridge drop what the gateway router has not given an egress IP.
    add_routing_policy(rows, gateway_router_id(site), kEgressPriority, from_pods, "allow")
        .set_map("options", {{"pkt_mark", std::to_string(kEgressMark)}});

    std::vector<std::string> next_hops = other_holders(site, egress, family, nodes);
    if (held && held->address.family() == family) {
      next_hops.push_back(way_out(site, *held).str());
      steer(rows, "rtots-" + site.name(), from_pods, {next_hops.back()});
      if (held->is_on_uplink()) add_snat(site, held->address, from_pods, rows);
    }
    steer(rows, "rtos-" + site.name(), from_pods, next_hops);
  }
}

}  // namespace ovenbird::network
