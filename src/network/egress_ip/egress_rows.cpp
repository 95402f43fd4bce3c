#include "network/egress_ip/egress_rows.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/topology/topology.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

std::string pod_set_name(const std::string& name, Family family) {
  return fmt::format("{}_{}", set_name("egress", name), ovn_ip(family));
}

// The gateway router translates to an egress IP on a shared uplink, and the host to any other.
IpAddress way_out(const LocalNode& node, const host::EgressAddress& held) {
  const Family family = held.address.family();
  return (held.is_on_uplink() ? node.join_address(family) : node.management_address(family)).address;
}

std::vector<std::string> other_holders(const Model& model, const EgressIp& egress, Family family,
                                       Inputs& in) {
  const LocalNode& node = model.node(in);
  std::vector<std::string> next_hops;
  for (const EgressIp::Item& item : egress.items) {
    const Node* peer = item.node != node.name() ? model.nodes.find(in, {.name = item.node}) : nullptr;
    if (item.address.family() == family && egress.item_on(item.node) == &item && peer != nullptr &&
        tunnel_endpoint(node, *peer) != nullptr) {
      next_hops.push_back(peer->allocation.transit_address(node.plan(), family).address.str());
    }
  }
  return next_hops;
}

void steer(const LocalNode& node, ovsdb::Rows& rows, const char* port, const std::string& from_pods,
           const std::vector<std::string>& next_hops) {
  add_routing_policy(rows, node.network().cluster_router, kEgressPriority,
                     fmt::format(R"(inport == "{}-{}" && {})", port, node.row_name(), from_pods),
                     next_hops.empty() ? "drop" : "reroute")
      .set_all("nexthops", next_hops);
}

void add_snat(const LocalNode& node, const IpAddress& address, const std::string& from_pods,
              ovsdb::Rows& rows) {
  for (const Subnet& pods : node.network().ranges(address.family())) {
    rows.add(gateway_router_id(node), "nat", nb::kNat, pods.str())
        .set("type", "snat")
        .set("logical_ip", pods.str())
        .set("external_ip", address.str())
        .set("match", fmt::format("pkt.mark == {} && {}", kEgressMark, from_pods))
        .set("priority", kEgressPriority);
  }
}

}  // namespace

void add_egress_pod(GatewayMode mode, const kube::Key& object, const host::EgressAddress* claim,
                    const SelectedPod& pod, Family family, Outputs& out) {
  const auto set =
      ovsdb::RowId::of(kEgressIpOwner.name(object), nb::kAddressSet, pod_set_name(object.name, family));
  for (const IpAddress& address : of_family(pod.addresses, family)) {
    out.rows.attach(set, "addresses", address.str());
    if (claim != nullptr && !claim->is_on_uplink() && claim->address.family() == family) {
      out.host.egress.pods.try_emplace(address, *claim);
    } else if (pod.is_local && mode != GatewayMode::shared) {
      out.host.egress.pods.try_emplace(address);
    }
  }
}

std::optional<host::EgressAddress> egress_claim(const LocalNode& node, const EgressIp& egress) {
  const EgressIp::Item* item = egress.item_on(node.name());
  if (item == nullptr || !node.plan().has(item->address.family())) return std::nullopt;
  const IpAddress& address = item->address;
  if (contains(node.host_addresses(address.family()), address) ||
      !any_contains(node.uplink.host_addresses, address))
    return std::nullopt;
  if (node.is_routed() || !node.uplink.address[address.family()]->contains(address)) {
    for (const auto& [network, link] : node.uplink.other_networks) {
      if (network.contains(address)) return host::EgressAddress{address, link};
    }
  }
  return node.is_routed() ? std::nullopt : std::optional(host::EgressAddress{address});
}

void add_egress_ip(const Model& model, const EgressIp& egress, const host::EgressAddress* held, Inputs& in,
                   ovsdb::Rows& rows) {
  const LocalNode& node = model.node(in);
  for (const Family family : node.plan().families()) {
    if (!egress.families[family]) continue;
    const std::string pods = pod_set_name(egress.key.name, family);
    const std::string from_pods = fmt::format("{}.src == ${}", ovn_ip(family), pods);
    rows.add(nb::kAddressSet, pods);
    // Only the switch knows which packets are replies, and those go back the way that their request came.
    rows.add(node.network().node_switch, "qos_rules", nb::kQos, pods)
        .set("direction", "from-lport")
        .set("priority", kEgressPriority)
        .set("match", fmt::format("{} && {}.dst == ${} && ct.trk && ct.rpl", from_pods, ovn_ip(family),
                                  node.network().outside_set_name(family)))
        .set_entry("action", "mark", kReplyMark);
    // The mark lets the uplink's bridge drop what the gateway router has not given an egress IP.
    add_routing_policy(rows, gateway_router_id(node), kEgressPriority, from_pods, "allow")
        .set_map("options", {{"pkt_mark", std::to_string(kEgressMark)}});

    std::vector<std::string> next_hops = other_holders(model, egress, family, in);
    if (held != nullptr && held->address.family() == family) {
      next_hops.push_back(way_out(node, *held).str());
      steer(node, rows, "rtots", from_pods, {next_hops.back()});
      if (held->is_on_uplink()) add_snat(node, held->address, from_pods, rows);
    }
    steer(node, rows, "rtos", from_pods, next_hops);
  }
}

}  // namespace ovenbird::network
