#include "network/gateway/host_rules.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

enum FlowTable {
  kClassify = 0,
  kInbound = 1,
  kToHost = 2,
  kToRouter = 3,
  kEntering = 4,
  kMeasured = 5,
  kReplying = 6
};

// Connection-tracking zones, far above those that ovn-controller hands out.
constexpr int kOwnerZone = 64000;
constexpr int kHairpinZone = 64001;

constexpr int kEthernetHeader = 14;
constexpr const char* kSolicitation = "icmp6,icmp_type=135";
constexpr const char* kAdvertisement = "icmp6,icmp_type=136";

// A connection's mark in kOwnerZone says whose it is.
constexpr int kRouters = 1;
constexpr int kHosts = 2;

std::string claim(int mark) {
  return fmt::format("ct(commit,zone={},exec(set_field:{}->ct_mark))", kOwnerZone, mark);
}

std::string go_to(FlowTable table) { return fmt::format("resubmit(,{})", +table); }

struct Spelling {
  Family family;
  const char* ip = by_family(family, "ip", "ipv6");
  const char* udp = by_family(family, "udp", "udp6");
  const char* source = by_family(family, "nw_src", "ipv6_src");
  const char* destination = by_family(family, "nw_dst", "ipv6_dst");
};

class FlowBuilder {
 public:
  FlowBuilder(const LocalNode& node, const BridgePorts& ports)
      : node_(node),
        plan_(node.plan()),
        from_uplink_(fmt::format("in_port={},dl_dst={}", ports.uplink, node.uplink.mac)),
        from_router_(fmt::format("in_port={}", ports.patch)),
        to_uplink_(fmt::format("output:{}", ports.uplink)),
        to_router_(fmt::format("output:{}", ports.patch)),
        readdress_(fmt::format("set_field:{}->eth_dst,", node.uplink.mac)) {}

  // The bridge is a plain link between the host and the router.
  std::string build_routed() && {
    add(kClassify, 10, "in_port=LOCAL", to_router_);
    add(kClassify, 10, from_router_, "LOCAL");
    for (const Family family : plan_.families()) drop_untranslated(family);
    if (node_.host_forwards_tunnels()) add_forwarded_tunnels();
    return std::move(flows_);
  }

  std::string build(const HostRoutes& routes, const HostConfig& host) && {
    add(kClassify, 0, "", "NORMAL");
    add(kClassify, 10, "in_port=LOCAL", to_uplink_);
    add(kClassify, 10, from_router_, to_uplink_);
    add(kClassify, 10, from_uplink_, "LOCAL");
    // Either the host or the router may have sent the request.
    add(kClassify, 600, from_uplink_ + ",arp", "LOCAL," + to_router_);
    add(kClassify, 600, from_uplink_ + "," + kAdvertisement, "LOCAL," + to_router_);
    add(kInbound, 0, "", "LOCAL");
    add(kToHost, 0, "", readdress_ + "LOCAL");
    add(kToRouter, 0, "", readdress_ + to_router_);
    add(kEntering, 0, "", to_router_);
    add(kReplying, 0, "", "drop");

    add_tunnels();
    if (node_.config->datapath == Datapath::userspace && plan_.has(Family::v6)) add_size_check();
    for (const Family family : plan_.families()) {
      add_connections(family);
      add_host_to_services(family);
      add_egress_guard(family);
      add_host_routes(routes, family);
    }
    const HostEgress egress = host.egress();
    for (const host::EgressAddress& held : egress.held) {
      if (held.is_on_uplink()) add_egress_address(held.address);
    }
    for (const ExternalFrontend* frontend : host.frontends()) {
      if (frontend->via_router) add_frontend(*frontend);
    }
    return std::move(flows_);
  }

 private:
  void add(FlowTable table, int priority, std::string_view match, std::string_view actions) {
    flows_ += fmt::format("table={},priority={}{}{} actions={}\n", static_cast<int>(table), priority,
                          match.empty() ? "" : ",", match, actions);
  }

  // Tunnels are always the host's, and are spared connection tracking.
  void add_tunnels() {
    const std::string geneve =
        fmt::format("{},tp_dst={}", Spelling{node_.config->encap_ip.family()}.udp, node_.config->encap_port);
    add(kClassify, 200, from_uplink_ + "," + geneve, "LOCAL");
    add(kClassify, 200, "in_port=LOCAL," + geneve, to_uplink_);
  }

  // Open vSwitch puts a tunnel's packet into the bridge as if the host had sent it, and takes one out when it
  // is output to the host with the addresses of the uplink.
  void add_forwarded_tunnels() {
    const IpAddress& own = node_.config->encap_ip;
    const Family family = own.family();
    const Spelling is{family};
    const std::string geneve = fmt::format("in_port=LOCAL,{},tp_dst={}", is.udp, node_.config->encap_port);
    add(kClassify, 200, fmt::format("{},{}={}", geneve, is.source, own),
        fmt::format("set_field:{}->eth_src,set_field:{}->eth_dst,IN_PORT",
                    routed_mac(plan_, Masquerade::router), routed_mac(plan_, Masquerade::host)));
    add(kClassify, 210,
        fmt::format("{},{}={}", geneve, is.destination, plan_.address(Masquerade::next_hop, family)),
        fmt::format("set_field:{}->{},{}IN_PORT", own, is.destination, readdress_));
    // Open vSwitch sends ARP and ND from the tunnel endpoint, which the router would not answer.
    add(kClassify, 200, fmt::format("in_port=LOCAL,{}", by_family(family, "arp", kSolicitation)),
        fmt::format("set_field:{}->{},{}", plan_.address(Masquerade::host, family),
                    by_family(family, "arp_spa", "ipv6_src"), to_router_));
  }

  // The router lets a packet that conntrack finds invalid pass without NAT.
  void drop_untranslated(Family family) {
    const Spelling is{family};
    for (const Subnet& pods : node_.network().ranges(family))
      add(kClassify, 300, fmt::format("{},{},{}={}", from_router_, is.ip, is.source, pods), "drop");
  }

  // The router has only the uplink's network and next hop. Traffic to and from anything that the host routes
  // differently goes through the host.
  void add_host_routes(const HostRoutes& routes, Family family) {
    const Spelling is{family};
    for (const auto& [destination, by_uplink] : routes) {
      if (by_uplink || destination.family() != family) continue;
      std::vector<Subnet> longer;
      for (const auto& [other, ignored] : routes) {
        if (other != destination && destination.contains(other)) longer.push_back(other);
      }
      for (const Subnet& range : subtract(destination, longer)) {
        add(kClassify, 240,
            fmt::format("{},{},{}={},{}={}", from_router_, is.ip, is.source, node_.node_address(family),
                        is.destination, range),
            to_host_as_router(family));
        add(kInbound, 220, fmt::format("{},ct_state=+trk+new-rel,{}={}", is.ip, is.source, range), "LOCAL");
      }
    }
  }

  std::string to_host_as_router(Family family) const {
    return fmt::format("ct(commit,zone={},nat(src={}),table={})", kHairpinZone,
                       plan_.address(Masquerade::router, family), +kToHost);
  }

  // The user-space datapath corrupts the MTU in the router's "packet too big" when it translates it. So
  // oversized packets go to the host, which sends a correct one.
  void add_size_check() {
    add(kInbound, 110, fmt::format("ipv6,ct_state=+trk+est-rpl,ct_mark={}", kRouters), go_to(kEntering));
    add(kEntering, 10, "ipv6,ip_frag=no",
        fmt::format("check_pkt_larger({})->NXM_NX_REG0[0],{}", node_.config->mtu + kEthernetHeader,
                    go_to(kMeasured)));
    add(kMeasured, 10, "reg0=1/1", "LOCAL");
    add(kMeasured, 0, "", to_router_);
  }

  // A reply goes to whichever of the two sent the request.
  void add_connections(Family family) {
    const Spelling is{family};
    add(kClassify, 100, fmt::format("{},{}", from_router_, is.ip), claim(kRouters) + "," + to_uplink_);
    add(kClassify, 100, fmt::format("in_port=LOCAL,{}", is.ip), claim(kHosts) + "," + to_uplink_);
    add(kClassify, 100, fmt::format("{},{}", from_uplink_, is.ip),
        fmt::format("ct(zone={},table={})", kOwnerZone, +kInbound));
    for (const char* state : {"est", "rel"}) {
      add(kInbound, 100, fmt::format("{},ct_state=+trk+{},ct_mark={}", is.ip, state, kRouters), to_router_);
    }
    drop_untranslated(family);

    if (node_.config->datapath != Datapath::userspace) return;
    // User space has a connection table of its own, so the host's source ports have to be booked in it too.
    add(kClassify, 110, fmt::format("in_port=LOCAL,{},{}={}", is.ip, is.source, node_.node_address(family)),
        fmt::format("ct(commit,zone=0,nat(src)),{},{}", claim(kHosts), to_uplink_));
    add(kInbound, 50, fmt::format("{},ct_state=+trk,ct_mark={}", is.ip, kHosts), "ct(zone=0,nat),LOCAL");
  }

  void add_host_to_services(Family family) {
    const Spelling is{family};
    // The router sends a refusal to the MAC address that asked, which must not be its own.
    const Mac placeholder = Mac::for_address(plan_.address(Masquerade::next_hop, family));
    for (const Subnet& services : of_family(node_.service_ranges, family)) {
      add(kClassify, 500, fmt::format("in_port=LOCAL,{},{}={}", is.ip, is.destination, services),
          fmt::format("set_field:{}->eth_src,{}{}", placeholder, readdress_, to_router_));
      add(kClassify, 500, fmt::format("{},{},{}={}", from_router_, is.ip, is.source, services),
          readdress_ + "LOCAL");
    }
    // The router shares the host's address, so it reaches host-network backends from its masquerade address.
    const IpAddress router = plan_.address(Masquerade::router, family);
    for (IpAddress host : node_.host_addresses(family)) {
      if (host == node_.node_address(family)) host = plan_.address(Masquerade::host, family);
      add(kClassify, 400, fmt::format("{},{},{}={}", from_router_, is.ip, is.destination, host),
          to_host_as_router(family));
    }
    add(kClassify, 400, fmt::format("in_port=LOCAL,{},{}={}", is.ip, is.destination, router),
        fmt::format("ct(zone={},nat,table={})", kHairpinZone, +kToRouter));
  }

  // The router's rows may lag behind an egress IP's move, so these flows decide which addresses it may send
  // from and answer for.
  void add_egress_guard(Family family) {
    add(kClassify, 350, fmt::format("{},{},pkt_mark={}", from_router_, Spelling{family}.ip, kEgressMark),
        "drop");
    add(kClassify, 700, fmt::format("{},{}", from_router_, by_family(family, "arp", kAdvertisement)), "drop");
    // Replies skip the egress IP, so only a reply to a connection that came in here may pass.
    add(kClassify, 250, fmt::format("{},{},pkt_mark={}", from_router_, Spelling{family}.ip, kReplyMark),
        fmt::format("ct(zone={},table={})", kOwnerZone, +kReplying));
    add(kReplying, 10, fmt::format("{},ct_state=+trk+rpl", Spelling{family}.ip), to_uplink_);
    let_router_answer_for(node_.node_address(family));
  }

  void let_router_answer_for(const IpAddress& address) {
    add(kClassify, 710,
        address.family() == Family::v4
            ? fmt::format("{},arp,arp_spa={}", from_router_, address)
            : fmt::format("{},{},nd_target={}", from_router_, kAdvertisement, address),
        to_uplink_);
  }

  void add_egress_address(const IpAddress& address) {
    const Spelling is{address.family()};
    let_router_answer_for(address);
    add(kClassify, 360,
        fmt::format("{},{},pkt_mark={},{}={}", from_router_, is.ip, kEgressMark, is.source, address),
        claim(kRouters) + "," + to_uplink_);
    if (address.family() == Family::v6)
      add(kClassify, 600, fmt::format("{},{},nd_target={}", from_uplink_, kSolicitation, address),
          to_router_);
  }

  // The connection's destination is matched and not the packet's, because only a first fragment has ports.
  void add_frontend(const ExternalFrontend& frontend) {
    const Family family = frontend.address.family();
    const Spelling is{family};
    const std::string match =
        fmt::format("{},ct_state=+trk+new-rel,ct_{}={},ct_nw_proto={},ct_tp_dst={}", is.ip, is.destination,
                    frontend.address.address, static_cast<int>(frontend.protocol), frontend.address.port);
    const std::string admit = claim(kRouters) + "," + go_to(kEntering);
    add(kInbound, 200, match, frontend.allowed_sources ? "drop" : admit);
    if (!frontend.allowed_sources) return;
    for (const Subnet& range : *frontend.allowed_sources)
      add(kInbound, 210, fmt::format("{},{}={}", match, is.source, range), admit);
  }

  const LocalNode& node_;
  const AddressPlan& plan_;
  std::string from_uplink_;
  std::string from_router_;
  std::string to_uplink_;
  std::string to_router_;
  std::string readdress_;
  std::string flows_;
};

}  // namespace

std::string bridge_flows(const LocalNode& node, const BridgePorts& ports, const HostRoutes& routes,
                         const HostConfig& host) {
  FlowBuilder builder(node, ports);
  return node.is_routed() ? std::move(builder).build_routed() : std::move(builder).build(routes, host);
}

}  // namespace ovenbird::network
