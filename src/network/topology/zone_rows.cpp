#include "network/topology/zone_rows.hpp"

#include "base/text.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/policy/drop_label.hpp"

namespace ovenbird::network {
namespace {

using ovsdb::Row;
using ovsdb::RowId;
using ovsdb::Rows;

Row& add_switch_acl(const RowId& on_switch, Rows& rows, const std::string& name, const char* direction,
                    std::string match, const char* action) {
  return rows.add(on_switch, "acls", nb::kAcl, name)
      .set("direction", direction)
      .set("priority", kZonePriority)
      .set("match", std::move(match))
      .set("action", action);
}

class TopologyBuilder {
 public:
  TopologyBuilder(const LocalNode& node, Rows& rows)
      : node_(node),
        plan_(node.plan()),
        network_(node.network()),
        name_(node.row_name()),
        gateway_name_("GR_" + name_),
        rows_(rows) {}

  void build() {
    rows_.add(nb::kRouter, network_.row_name(kClusterRouter));
    add_node_switch();
    add_transit_switch(node_, network_, node_.per_family([&](Family family) {
      return node_.allocation.transit_address(plan_, family);
    }),
                       rows_);
    add_gateway_router();
    for (const Family family : plan_.families()) {
      add_node_addresses(family);
      add_cluster_routes(family);
      add_policies(family);
      add_gateway_routes(family);
    }
  }

 private:
  void add_node_switch() {
    const RowId id = rows_.add(nb::kSwitch, network_.row_name(kNodeSwitch)).set("name", name_).id();
    rows_.add(id, "load_balancer_group", nb::kLoadBalancerGroup, network_.row_name(kSwitchLoadBalancers));
    connect_router(rows_, network_.cluster_router, id, "s", name_,
                   node_.per_family([&](Family family) { return node_.router_address(family); }));

    // The host sends from all of its addresses and for others, so this port has no port security.
    const auto management = node_.per_family([&](Family family) { return node_.management_address(family); });
    rows_.add(id, "ports", nb::kSwitchPort, management_port_name(name_))
        .set("addresses", port_addresses(mac_for(management), management));

    drop_unbalanced(id, "");
  }

  // What no load balancer took is dropped before it is tracked. A UDP client that starts ahead of its Service
  // would otherwise stay stuck in a flow without NAT.
  void drop_unbalanced(const RowId& on_switch, const std::string& prefix) {
    for (const Subnet& services : node_.service_ranges) {
      const std::string match = fmt::format("{}.dst == {}", ovn_ip(services.family()), services);
      label_drop(add_switch_acl(on_switch, rows_, prefix + services.str(), "from-lport", match, "drop"),
                 "no-service")
          .set_map("options", {{"apply-after-lb", "true"}});
    }
  }

  void add_node_addresses(Family family) {
    const RowId all = rows_.add(nb::kAddressSet, network_.node_set_name(family)).id();
    for (const IpAddress& address : node_.host_addresses(family))
      rows_.attach(all, "addresses", address.str());

    const auto allow_in = [&](const char* name, std::string match) {
      add_switch_acl(network_.node_switch, rows_, fmt::format("{} {}", name, family_name(family)), "to-lport",
                     std::move(match), "allow-related");
    };
    // A pod's own node can always reach it. This also has OVN track connections before there is any policy.
    allow_in("from host", fmt::format(R"(inport == "{}" && {}.src == {})", management_port_name(name_),
                                      ovn_ip(family), node_.management_address(family).address));
    // A pod cannot block access to itself. OVN sets the flag as it turns such a packet round.
    allow_in("hairpin", fmt::format("flags.loopback && {}.src == {}", ovn_ip(family),
                                    plan_.address(Masquerade::hairpin, family)));
    // The management port may route these, for a host port on the loopback.
    if (family == Family::v4)
      add_drop(network_, rows_, "loopback", "loopback", "ip4.dst == 127.0.0.0/8")
          .set_map("options", {{"apply-after-lb", "true"}});
    if (family != node_.config->encap_ip.family()) return;
    // After SNAT, another node would take a pod's GENEVE packet for ours, whatever is in it.
    add_drop(network_, rows_, "tunnels", "tunnel-port",
             fmt::format("{}.dst == ${} && udp.dst == {}", ovn_ip(family), network_.node_set_name(family),
                         node_.config->encap_port))
        .set_map("options", {{"apply-after-lb", "true"}});
  }

  void add_gateway_router() {
    ovsdb::StringMap options = {
        {"chassis", node_.chassis},
        {"always_learn_from_arp_request", "false"},
        {"mac_binding_age_threshold", "300"},
    };
    if (!node_.is_routed()) {
      // Replies from a backend on any node have to come back through this router.
      options["lb_force_snat_ip"] = "router_ip";
      // It shares the node's address with the host, so the two pick source ports from one table.
      options["snat-ct-zone"] = "0";
    }
    gateway_ = rows_.add(nb::kRouter, gateway_name_).set_map("options", options).id();

    const RowId join = rows_.add(nb::kSwitch, network_.row_name("join")).id();
    connect_router(rows_, network_.cluster_router, join, "j", network_.row_name(kClusterRouter),
                   node_.per_family([&](Family family) { return plan_.join[family].at(1); }));
    connect_router(rows_, gateway_, join, "j", gateway_name_, node_.per_family([&](Family family) {
      return node_.join_address(family);
    })).router_port.set_map("options", {{"gateway_mtu", std::to_string(node_.config->mtu)}});

    const RowId external = rows_.add(nb::kSwitch, "ext_" + name_).id();
    // A second switch shares the node switch's logical flows and groups, where a router needs its own. But it
    // would track all that passes, so it balances only where nothing but Services' traffic does.
    rows_.add(node_.is_routed() ? external : gateway_, "load_balancer_group", nb::kLoadBalancerGroup,
              network_.row_name(kRouterLoadBalancers));
    if (node_.is_routed()) drop_unbalanced(external, "ext ");
    connect_router(rows_, gateway_, external, "e", gateway_name_, node_.per_family([&](Family family) {
      return node_.is_routed() ? plan_.masquerade[family].at(static_cast<int>(Masquerade::router))
                               : *node_.uplink.address[family];
    }))
        .router_port.set(
            "mac", (node_.is_routed() ? routed_mac(plan_, Masquerade::router) : node_.uplink.mac).str());
    rows_.add(external, "ports", nb::kSwitchPort, localnet_port_name(name_, node_.uplink.bridge))
        .set("type", "localnet")
        .set("addresses", "unknown")
        .set_map("options", {{"network_name", kPhysicalNetwork}});
  }

  void add_cluster_routes(Family family) {
    const RowId& router = network_.cluster_router;
    const std::string host = node_.management_address(family).address.str();
    add_route(rows_, router, Subnet::everything(family),
              node_.is_shared_gateway() ? node_.join_address(family).address.str() : host);
    // An address of no node's would bounce between here and the gateway.
    for (const Subnet& pods : network_.ranges(family)) {
      if (pods != node_.subnet(family)) add_route(rows_, router, pods, "discard");
    }
    add_route(rows_, router, Subnet::host(plan_.address(Masquerade::forwarded, family)), host);
  }

  void add_policies(Family family) {
    const char* ip = ovn_ip(family);
    // Pods reach their own host through the management port, under their own address.
    std::vector<IpAddress> own = node_.host_addresses(family);
    append(own, of_family(node_.uplink.local_addresses, family));
    add_routing_policy(rows_, network_.cluster_router, kToHostPriority,
                       fmt::format(R"(inport == "rtos-{}" && {}.dst == {{{}}})", name_, ip, join(own, ", ")),
                       "reroute")
        .set("nexthops", node_.management_address(family).address.str());

    // Egress IPs are for the connections that pods open to the outside.
    std::vector<Subnet> inside = {plan_.join[family], plan_.masquerade[family]};
    append(inside, network_.ranges(family));
    for (const std::string& match : {fmt::format("{}.dst == {{{}}}", ip, join(inside, ", ")),
                                     fmt::format("{}.dst == ${}", ip, network_.node_set_name(family)),
                                     fmt::format("{} && pkt.mark == {}", ip, kReplyMark)}) {
      for (const RowId& router : {network_.cluster_router, gateway_})
        add_routing_policy(rows_, router, kNotEgressPriority, match, "allow");
    }
    // A reply from another node has lost its mark, and is by now addressed to the client again.
    add_routing_policy(rows_, gateway_, kNotEgressPriority, fmt::format("{} && ct.trk && ct.rpl", ip),
                       "allow");
    const RowId outside = rows_.add(nb::kAddressSet, network_.outside_set_name(family)).id();
    for (const Subnet& range : subtract(Subnet::everything(family), inside))
      rows_.attach(outside, "addresses", range.str());

    // Another node may send its pods' traffic here before this one holds their egress IP, or after it has
    // moved.
    add_routing_policy(rows_, network_.cluster_router, kNoTransitPriority,
                       fmt::format(R"(inport == "rtots-{}" && {})", name_, ip), "drop");
  }

  void add_routes_out(Family family) {
    const std::string port = "rtoe-" + gateway_name_;
    const auto route_out = [&](const Subnet& prefix, const IpAddress& next_hop) {
      add_route(rows_, gateway_, prefix, next_hop.str()).set("output_port", port);
    };
    // Another address takes another row, since ovn-northd overlooks a change of the column `ip`.
    const auto bind = [&](const IpAddress& address, const Mac& mac) {
      rows_.add(nb::kMacBinding, address.str())
          .set("logical_port", port)
          .set("ip", address.str())
          .set("mac", mac.str());
    };
    if (node_.is_routed()) {
      const IpAddress host = plan_.address(Masquerade::host, family);
      bind(host, routed_mac(plan_, Masquerade::host));
      route_out(Subnet::everything(family), host);
      return;
    }
    // The bridge hands these packets to the host by their IP addresses, so any next hop that resolves will
    // do.
    const IpAddress stand_in = plan_.address(Masquerade::next_hop, family);
    bind(stand_in, Mac::for_address(stand_in));
    route_out(plan_.masquerade[family], stand_in);
    for (const IpAddress& address : node_.host_addresses(family)) {
      if (address != node_.node_address(family)) route_out(Subnet::host(address), stand_in);
    }
    route_out(Subnet::everything(family), node_.uplink.next_hop[family].value_or(stand_in));
  }

  void translate_host(const std::string& port_prefix, const IpAddress& source) {
    rows_.add(gateway_, "nat", nb::kNat, "host as " + source.str())
        .set("type", "snat")
        .set("logical_ip", plan_.address(Masquerade::host, source.family()).str())
        .set("external_ip", source.str())
        .set("match", fmt::format(R"(outport == "{}{}")", port_prefix, gateway_name_));
  }

  void add_gateway_routes(Family family) {
    add_routes_out(family);
    for (const Subnet& pods : network_.ranges(family))
      add_route(rows_, gateway_, pods, plan_.join[family].at(1).address.str());
    for (const Subnet& services : of_family(node_.service_ranges, family))
      add_route(rows_, gateway_, services, "discard");
    if (node_.is_routed()) {
      // Replies from a backend on any node, or on a host, have to come back through this router.
      translate_host("rtoj-", node_.join_address(family).address);
      translate_host("rtoe-", plan_.address(Masquerade::router, family));
    }
    if (!node_.is_shared_gateway()) return;
    rows_.add(gateway_, "nat", nb::kNat, family_name(family))
        .set("type", "snat")
        .set("logical_ip", node_.subnet(family).str())
        .set("external_ip", node_.node_address(family).str());
  }

  const LocalNode& node_;
  const AddressPlan& plan_;
  const Network& network_;
  std::string name_;
  std::string gateway_name_;
  RowId gateway_;
  Rows& rows_;
};

}  // namespace

void add_zone_rows(const LocalNode& node, Rows& rows) { TopologyBuilder(node, rows).build(); }

Patch connect_router(Rows& rows, const RowId& router, const RowId& to_switch, const std::string& letter,
                     const std::string& name, const std::vector<Subnet>& addresses) {
  const std::string router_port = fmt::format("rto{}-{}", letter, name);
  return {rows.add(router, "ports", nb::kRouterPort, router_port)
              .set("mac", mac_for(addresses).str())
              .set_all("networks", transformed(addresses, &Subnet::str)),
          rows.add(to_switch, "ports", nb::kSwitchPort, fmt::format("{}tor-{}", letter, name))
              .set("type", "router")
              .set("addresses", "router")
              .set_map("options", {{"router-port", router_port}})};
}

void add_transit_switch(const LocalNode& node, const Network& network, const std::vector<Subnet>& addresses,
                        Rows& rows) {
  rows.add(nb::kSwitch, network.row_name(kTransitSwitch))
      .set_map("other_config", {{"interconn-ts", network.row_name(kTransitSwitch)},
                                {"requested-tnl-key", std::to_string(network.transit_key())}});
  connect_router(rows, network.cluster_router, network.transit_switch, "ts", network.row_name(node.name()),
                 addresses)
      .switch_port.add_entries("options", {{"requested-tnl-key", std::to_string(node.allocation.id)}});
}

Row& add_remote_port(Rows& rows, const RowId& on_switch, const std::string& name, const Mac& mac,
                     const std::vector<Subnet>& addresses, const std::string& chassis, int tunnel_key) {
  return rows.add(on_switch, "ports", nb::kSwitchPort, name)
      .set("type", "remote")
      .set("addresses", port_addresses(mac, addresses))
      .set_map("options",
               {{"requested-chassis", chassis}, {"requested-tnl-key", std::to_string(tunnel_key)}});
}

std::string management_port_name(const std::string& node_name) { return "k8s-" + node_name; }

std::string localnet_port_name(const std::string& node_name, const std::string& bridge) {
  return bridge + "_" + node_name;
}

std::string transit_port_name(const std::string& node_name) { return "tstor-" + node_name; }

std::string patch_port_name(const std::string& node_name, const std::string& bridge) {
  return "patch-" + localnet_port_name(node_name, bridge) + "-to-br-int";
}

std::string port_addresses(const Mac& mac, const std::vector<Subnet>& addresses) {
  return mac.str() + join(addresses, "", [](const Subnet& subnet) { return " " + subnet.address.str(); });
}

Row& add_route(Rows& rows, const RowId& router, const Subnet& prefix, const std::string& next_hop) {
  return rows.add(router, "static_routes", nb::kRoute, router.uuid.str() + prefix.str())
      .set("ip_prefix", prefix.str())
      .set("nexthop", next_hop);
}

RowId gateway_router_id(const LocalNode& node) {
  return RowId::of(node.network().owner, nb::kRouter, "GR_" + node.row_name());
}

Row& add_routing_policy(Rows& rows, const RowId& router, RoutingPriority priority, const std::string& match,
                        const char* action) {
  return rows
      .add(router, "policies", nb::kPolicy, fmt::format("{} {} {}", router.uuid.str(), +priority, match))
      .set("priority", priority)
      .set("match", match)
      .set("action", action);
}

Row& add_drop(const Network& network, Rows& rows, const std::string& name, const char* reason,
              std::string match) {
  return label_drop(add_switch_acl(network.node_switch, rows, name, "from-lport", std::move(match), "drop"),
                    reason);
}

}  // namespace ovenbird::network
