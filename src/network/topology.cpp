#include "network/topology.hpp"

#include "base/text.hpp"
#include "network/acls.hpp"
#include "network/tables.hpp"

namespace ovenbird::network {
namespace {

using ovsdb::Row;
using ovsdb::RowId;
using ovsdb::Rows;

constexpr const char* kClusterRouter = "ovn_cluster_router";
constexpr const char* kTransitSwitch = "transit_switch";
constexpr const char* kSwitchLoadBalancers = "clusterSwitchLBGroup";
constexpr const char* kRouterLoadBalancers = "clusterRouterLBGroup";
// A node may be called "join", so its switch's UUID does not come from its name.
constexpr const char* kNodeSwitch = "node switch";

// Every zone has to tunnel the transit switch's packets under the same key.
constexpr const char* kTransitKey = "16711683";

std::string node_set_name(Family family) { return fmt::format("nodes_{}", ovn_ip(family)); }

struct Patch {
  Row& router_port;
  Row& switch_port;
};

class TopologyBuilder {
 public:
  explicit TopologyBuilder(const Site& site)
      : site_(site), plan_(site.plan()), gateway_name_("GR_" + site.name()) {}

  Rows build() && {
    rows_.add(nb::kRouter, kClusterRouter);
    add_node_switch();
    add_transit_switch();
    add_gateway_router();
    for (const Family family : plan_.families()) {
      add_node_addresses(family);
      add_cluster_routes(family);
      add_policies(family);
      add_gateway_routes(family);
    }
    return std::move(rows_);
  }

 private:
  // Joins a router to a switch. The two ports are named rto<letter>-<name> and <letter>tor-<name>.
  Patch connect(const RowId& router, const RowId& to_switch, const std::string& letter,
                const std::string& name, const std::vector<Subnet>& addresses) {
    const std::string router_port = fmt::format("rto{}-{}", letter, name);
    std::vector<std::string> networks;
    networks.reserve(addresses.size());
    for (const Subnet& address : addresses) networks.push_back(address.str());
    return {rows_.add(router, "ports", nb::kRouterPort, router_port)
                .set("mac", mac_for(addresses).str())
                .set_all("networks", networks),
            rows_.add(to_switch, "ports", nb::kSwitchPort, fmt::format("{}tor-{}", letter, name))
                .set("type", "router")
                .set("addresses", "router")
                .set_map("options", {{"router-port", router_port}})};
  }

  void add_node_switch() {
    const RowId id = rows_.add(nb::kSwitch, kNodeSwitch).set("name", site_.name()).id();
    rows_.add(id, "load_balancer_group", nb::kLoadBalancerGroup, kSwitchLoadBalancers);
    connect(anchors().cluster_router, id, "s", site_.name(),
            site_.per_family([&](Family family) { return site_.router_address(family); }));

    // The host sends from all of its addresses and for others, so this port has no port security.
    const auto management = site_.per_family([&](Family family) { return site_.management_address(family); });
    rows_.add(id, "ports", nb::kSwitchPort, management_port_name(site_.name()))
        .set("addresses", port_addresses(mac_for(management), management));

    // What no load balancer took is dropped before it is tracked. A UDP client that starts ahead of its
    // Service would otherwise stay stuck in a flow without NAT.
    for (const Subnet& services : site_.service_ranges) {
      add_drop(rows_, services.str(), fmt::format("{}.dst == {}", ovn_ip(services.family()), services))
          .set_map("options", {{"apply-after-lb", "true"}});
    }
  }

  void add_node_addresses(Family family) {
    const RowId all = rows_.add(nb::kAddressSet, node_set_name(family)).id();
    for (const IpAddress& address : site_.host_addresses(family))
      rows_.attach(all, "addresses", address.str());

    // A pod's own node can always reach it. This also has OVN track connections before there is any policy.
    rows_.add(anchors().node_switch, "acls", nb::kAcl, fmt::format("from host {}", family_name(family)))
        .set("direction", "to-lport")
        .set("priority", kZonePriority)
        .set("match", fmt::format(R"(inport == "{}" && {}.src == {})", management_port_name(site_.name()),
                                  ovn_ip(family), site_.management_address(family).address))
        .set("action", "allow-related");
    // A pod cannot block access to itself. OVN sets the flag as it turns such a packet round.
    rows_.add(anchors().node_switch, "acls", nb::kAcl, fmt::format("hairpin {}", family_name(family)))
        .set("direction", "to-lport")
        .set("priority", kZonePriority)
        .set("match", fmt::format("flags.loopback && {}.src == {}", ovn_ip(family),
                                  plan_.address(Masquerade::hairpin, family)))
        .set("action", "allow-related");
    // The management port may route these, for a host port on the loopback.
    if (family == Family::v4)
      add_drop(rows_, "loopback", "ip4.dst == 127.0.0.0/8").set_map("options", {{"apply-after-lb", "true"}});
    if (family != site_.config->encap_ip.family()) return;
    // After SNAT, another node would take a pod's GENEVE packet for ours, whatever is in it.
    add_drop(rows_, "tunnels",
             fmt::format("{}.dst == ${} && udp.dst == {}", ovn_ip(family), node_set_name(family),
                         site_.config->encap_port))
        .set_map("options", {{"apply-after-lb", "true"}});
  }

  void add_transit_switch() {
    rows_.add(nb::kSwitch, kTransitSwitch)
        .set_map("other_config", {{"interconn-ts", kTransitSwitch}, {"requested-tnl-key", kTransitKey}});
    const Patch patch = connect(
        anchors().cluster_router, anchors().transit_switch, "ts", site_.name(),
        site_.per_family([&](Family family) { return site_.allocation.transit_address(plan_, family); }));
    patch.switch_port.set_map("options", {{"router-port", "rtots-" + site_.name()},
                                          {"requested-tnl-key", std::to_string(site_.allocation.id)}});
  }

  void add_gateway_router() {
    ovsdb::StringMap options = {
        {"chassis", site_.chassis},
        // Replies from a backend on any node have to come back through this router.
        {"lb_force_snat_ip", "router_ip"},
        {"always_learn_from_arp_request", "false"},
        {"mac_binding_age_threshold", "300"},
    };
    // Where it shares the node's address with the host, the two pick source ports from one table.
    if (!site_.is_routed()) options["snat-ct-zone"] = "0";
    gateway_ = rows_.add(nb::kRouter, gateway_name_).set_map("options", options).id();
    rows_.add(gateway_, "load_balancer_group", nb::kLoadBalancerGroup, kRouterLoadBalancers);

    const RowId join = rows_.add(nb::kSwitch, "join").id();
    connect(anchors().cluster_router, join, "j", kClusterRouter,
            site_.per_family([&](Family family) { return plan_.join[family].at(1); }));
    connect(gateway_, join, "j", gateway_name_, site_.per_family([&](Family family) {
      return site_.join_address(family);
    })).router_port.set_map("options", {{"gateway_mtu", std::to_string(site_.config->mtu)}});

    const RowId external = rows_.add(nb::kSwitch, "ext_" + site_.name()).id();
    connect(gateway_, external, "e", gateway_name_, site_.per_family([&](Family family) {
      return site_.is_routed() ? plan_.masquerade[family].at(static_cast<int>(Masquerade::router))
                               : *site_.uplink.address[family];
    }))
        .router_port.set(
            "mac", (site_.is_routed() ? routed_mac(plan_, Masquerade::router) : site_.uplink.mac).str());
    rows_.add(external, "ports", nb::kSwitchPort, localnet_port_name(site_.name(), site_.uplink.bridge))
        .set("type", "localnet")
        .set("addresses", "unknown")
        .set_map("options", {{"network_name", kPhysicalNetwork}});
  }

  void add_cluster_routes(Family family) {
    const RowId& router = anchors().cluster_router;
    const std::string host = site_.management_address(family).address.str();
    add_route(rows_, router, Subnet::everything(family),
              site_.is_shared_gateway() ? site_.join_address(family).address.str() : host);
    // An address of no node's would bounce between here and the gateway.
    for (const ClusterSubnet& pods : plan_.cluster_subnets) {
      if (pods.family() == family && pods.range != site_.subnet(family))
        add_route(rows_, router, pods.range, "discard");
    }
    add_route(rows_, router, Subnet::host(plan_.address(Masquerade::forwarded, family)), host);
  }

  void add_policies(Family family) {
    const char* ip = ovn_ip(family);
    // Pods reach their own host through the management port, under their own address.
    std::vector<IpAddress> own = site_.host_addresses(family);
    std::ranges::copy_if(site_.uplink.local_addresses, std::back_inserter(own),
                         [&](const IpAddress& address) { return address.family() == family; });
    add_routing_policy(
        rows_, anchors().cluster_router, kToHostPriority,
        fmt::format(R"(inport == "rtos-{}" && {}.dst == {{{}}})", site_.name(), ip, join(own, ", ")),
        "reroute")
        .set("nexthops", site_.management_address(family).address.str());

    // Egress IPs are for the connections that pods open to the outside.
    std::vector<Subnet> inside = {plan_.join[family], plan_.masquerade[family]};
    for (const ClusterSubnet& pods : plan_.cluster_subnets) {
      if (pods.family() == family) inside.push_back(pods.range);
    }
    for (const std::string& match : {fmt::format("{}.dst == {{{}}}", ip, join(inside, ", ")),
                                     fmt::format("{}.dst == ${}", ip, node_set_name(family)),
                                     fmt::format("{} && pkt.mark == {}", ip, kReplyMark)}) {
      for (const RowId& router : {anchors().cluster_router, gateway_})
        add_routing_policy(rows_, router, kNotEgressPriority, match, "allow");
    }
    // A reply from another node has lost its mark, and is by now addressed to the client again.
    add_routing_policy(rows_, gateway_, kNotEgressPriority, fmt::format("{} && ct.trk && ct.rpl", ip),
                       "allow");
    const RowId outside = rows_.add(nb::kAddressSet, outside_set_name(family)).id();
    for (const Subnet& range : subtract(Subnet::everything(family), inside))
      rows_.attach(outside, "addresses", range.str());

    // Another node may send its pods' traffic here before this one holds their egress IP, or after.
    add_routing_policy(rows_, anchors().cluster_router, kNoTransitPriority,
                       fmt::format(R"(inport == "rtots-{}" && {})", site_.name(), ip), "drop");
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
    if (site_.is_routed()) {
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
    for (const IpAddress& address : site_.host_addresses(family)) {
      if (address != site_.node_address(family)) route_out(Subnet::host(address), stand_in);
    }
    route_out(Subnet::everything(family), site_.uplink.next_hop[family].value_or(stand_in));
  }

  void add_gateway_routes(Family family) {
    add_routes_out(family);
    for (const ClusterSubnet& pods : plan_.cluster_subnets) {
      if (pods.family() == family)
        add_route(rows_, gateway_, pods.range, plan_.join[family].at(1).address.str());
    }
    for (const Subnet& services : site_.service_ranges) {
      if (services.family() == family) add_route(rows_, gateway_, services, "discard");
    }
    if (!site_.is_shared_gateway()) return;
    rows_.add(gateway_, "nat", nb::kNat, family_name(family))
        .set("type", "snat")
        .set("logical_ip", site_.subnet(family).str())
        .set("external_ip", site_.node_address(family).str());
  }

  const Site& site_;
  const AddressPlan& plan_;
  std::string gateway_name_;
  RowId gateway_;
  Rows rows_{kTopologyOwner};
};

}  // namespace

Anchors::Anchors()
    : node_switch(RowId::of(kTopologyOwner, nb::kSwitch, kNodeSwitch)),
      transit_switch(RowId::of(kTopologyOwner, nb::kSwitch, kTransitSwitch)),
      cluster_router(RowId::of(kTopologyOwner, nb::kRouter, kClusterRouter)),
      switch_load_balancers(RowId::of(kTopologyOwner, nb::kLoadBalancerGroup, kSwitchLoadBalancers)),
      router_load_balancers(RowId::of(kTopologyOwner, nb::kLoadBalancerGroup, kRouterLoadBalancers)),
      node_addresses{RowId::of(kTopologyOwner, nb::kAddressSet, node_set_name(Family::v4)),
                     RowId::of(kTopologyOwner, nb::kAddressSet, node_set_name(Family::v6))} {}

const Anchors& anchors() {
  static const Anchors instance;
  return instance;
}

Rows topology_rows(const Site& site) { return TopologyBuilder(site).build(); }

std::string management_port_name(const std::string& node_name) { return "k8s-" + node_name; }

std::string localnet_port_name(const std::string& node_name, const std::string& bridge) {
  return bridge + "_" + node_name;
}

std::string transit_port_name(const std::string& node_name) { return "tstor-" + node_name; }

std::string port_addresses(const Mac& mac, const std::vector<Subnet>& addresses) {
  return mac.str() + " " + join(addresses, " ", [](const Subnet& subnet) { return subnet.address.str(); });
}

Row& add_route(Rows& rows, const RowId& router, const Subnet& prefix, const std::string& next_hop) {
  return rows.add(router, "static_routes", nb::kRoute, router.uuid.str() + prefix.str())
      .set("ip_prefix", prefix.str())
      .set("nexthop", next_hop);
}

RowId gateway_router_id(const Site& site) {
  return RowId::of(kTopologyOwner, nb::kRouter, "GR_" + site.name());
}

std::string outside_set_name(Family family) { return fmt::format("outside_{}", ovn_ip(family)); }

Row& add_routing_policy(Rows& rows, const RowId& router, RoutingPriority priority, const std::string& match,
                        const char* action) {
  return rows
      .add(router, "policies", nb::kPolicy, fmt::format("{} {} {}", router.uuid.str(), +priority, match))
      .set("priority", priority)
      .set("match", match)
      .set("action", action);
}

Row& add_drop(Rows& rows, const std::string& name, std::string match) {
  return rows.add(anchors().node_switch, "acls", nb::kAcl, name)
      .set("direction", "from-lport")
      .set("priority", kZonePriority)
      .set("match", std::move(match))
      .set("action", "drop");
}

}  // namespace ovenbird::network
