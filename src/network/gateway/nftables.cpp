#include <vector>

#include "network/egress_ip/egress_nftables.hpp"
#include "network/gateway/host_rules.hpp"

namespace ovenbird::network {
namespace {

// Set on a connection's first packet between the two NAT hooks: leave its source alone.
constexpr std::uint32_t kKeepSource = 0x00800000;
// Each connection picks one of this many buckets, which are divided among the targets.
constexpr std::size_t kBuckets = 65536;

struct Elements {
  using List = std::vector<std::string>;
  List targets;
  List on_loopback;
  List keep_source;
  List by_chance;
  List by_client;
  List dropped;
  List guarded;
  List allowed;
};

std::string target_of(const SocketAddress& target) {
  return fmt::format("{} . {}", target.address, target.port);
}

void add_frontend(const ExternalFrontend& frontend, Elements& elements) {
  const std::string key = fmt::format("{} . {} . {}", frontend.address.address,
                                      static_cast<int>(frontend.protocol), frontend.address.port);
  (frontend.address.address.is_loopback() ? elements.on_loopback : elements.targets)
      .push_back(key + " : " + target_of(frontend.target));
  if (frontend.allowed_sources) {
    elements.guarded.push_back(key);
    for (const Subnet& range : *frontend.allowed_sources)
      elements.allowed.push_back(fmt::format("{} . {}", key, range));
  }
  if (!frontend.outside_targets) return;
  const std::size_t count = std::min(frontend.outside_targets->size(), kBuckets / 2);
  (count == 0 ? elements.dropped : elements.keep_source).push_back(key);
  for (std::size_t i = 0; i < count; ++i) {
    (frontend.sticky ? elements.by_client : elements.by_chance)
        .push_back(fmt::format("{} . {}-{} : {}", key, i * kBuckets / count, (i + 1) * kBuckets / count - 1,
                               target_of((*frontend.outside_targets)[i])));
  }
}

class FamilyRules {
 public:
  FamilyRules(const LocalNode& node, Family family)
      : node_(node),
        plan_(node.plan()),
        family_(family),
        ip_(nft_ip(family)),
        key_(ip_ + " daddr . meta l4proto . th dport"),
        from_outside_(fmt::format(R"(iifname != "{}")", kManagementPort)) {}

  void add_frontends(const Elements& elements, NftTable& table) const {
    const auto declare = [&](std::string_view kind, std::string_view name, const std::string& type,
                             const Elements::List& list) {
      return table.declare(kind, name, family_, type, list);
    };
    const std::string address = nft_address_type(family_);
    const std::string key_type = fmt::format("type {} . inet_proto . inet_service", address);

    const std::string guarded = declare("set", "guarded", key_type, elements.guarded);
    const std::string allowed =
        declare("set", "allowed", key_type + " . " + address + "; flags interval", elements.allowed);
    table.guard += fmt::format("{0} {1} {0} . {2} saddr != {3} drop\n", key_, guarded, ip_, allowed);

    table.prerouting += fmt::format("{} {} {} drop\n", from_outside_, key_,
                                    declare("set", "dropped", key_type, elements.dropped));
    table.prerouting +=
        fmt::format("{} {} {} meta mark set meta mark | {:#x}\n", from_outside_, key_,
                    declare("set", "keep_source", key_type, elements.keep_source), kKeepSource);
    const auto spread = [&](std::string_view name, const std::string& draw, const Elements::List& list) {
      const std::string type = fmt::format(
          "typeof {} . numgen random mod {} : {} daddr . th dport; flags interval", key_, kBuckets, ip_);
      table.prerouting +=
          fmt::format("{} {}", from_outside_, dnat(key_ + " . " + draw, declare("map", name, type, list)));
    };
    spread("by_chance", fmt::format("numgen random mod {}", kBuckets), elements.by_chance);
    spread("by_client", fmt::format("jhash {} saddr mod {} seed 1", ip_, kBuckets), elements.by_client);

    const std::string target_type = fmt::format("{} : {} . inet_service", key_type, address);
    const std::string to_target = dnat(key_, declare("map", "targets", target_type, elements.targets));
    table.prerouting += to_target;
    table.output += to_target;
    // A neighbour can send to a loopback address too, so these are for the host's own packets alone.
    table.output += dnat(key_, declare("map", "on_loopback", target_type, elements.on_loopback));
  }

  void add_masquerading(NftTable& table) const {
    const IpAddress host = plan_.address(Masquerade::host, family_);
    const IpAddress router = plan_.address(Masquerade::router, family_);
    // A gateway router that shares the node's address reaches a backend on the host at a masquerade address.
    if (!node_.is_routed()) {
      table.prerouting += fmt::format("{0} saddr {1} {0} daddr {2} dnat {0} to {3}\n", ip_, router, host,
                                      node_.node_address(family_));
    }
    // Into OVN, the source must be one that OVN routes back here.
    for (const Subnet& services : of_family(node_.service_ranges, family_))
      table.postrouting += fmt::format("{0} daddr {1} snat {0} to {2}\n", ip_, services, host);
    // A pod's reply comes back through the host, so a neighbour that routes to it keeps its own address.
    if (!node_.is_shared_gateway()) {
      table.postrouting +=
          fmt::format(R"(oifname "{0}" ct original {1} daddr {2} fib saddr type != local accept)"
                      "\n",
                      kManagementPort, ip_, node_.subnet(family_));
    }
    // Policies always admit a pod's node, so forwarded traffic gets another source address.
    table.postrouting += fmt::format(R"(oifname "{0}" {1} daddr {2} fib saddr type != local snat {1} to {3})"
                                     "\n",
                                     kManagementPort, ip_, node_.subnet(family_),
                                     plan_.address(Masquerade::forwarded, family_));
    table.postrouting += fmt::format(R"(oifname "{0}" {1} saddr != {2} snat {1} to {2})"
                                     "\n",
                                     kManagementPort, ip_, node_.management_address(family_).address);
    // What the gateway router has left to the host's routes.
    table.postrouting += fmt::format(R"(iifname "{}" {} saddr {} masquerade)"
                                     "\n",
                                     node_.uplink.bridge, ip_, router);
    if (node_.is_shared_gateway()) return;
    table.postrouting += fmt::format(R"(iifname "{}" {} saddr {} masquerade)"
                                     "\n",
                                     kManagementPort, ip_, node_.subnet(family_));
  }

  // The host forwards only to its own pods: traffic for other nodes would need SNAT to this node's address,
  // which policies trust. It also drops sources that claim to be a pod or a router.
  void add_forwarding(NftTable& table) const {
    std::vector<Subnet> inside = {plan_.join[family_],
                                  Subnet::host(plan_.address(Masquerade::hairpin, family_)),
                                  Subnet::host(plan_.address(Masquerade::forwarded, family_))};
    append(inside, node_.network().ranges(family_));
    table.to_pods += fmt::format("{} saddr {{ {} }} drop\n", ip_, join(inside, ", "));
    table.to_pods += fmt::format("{} daddr {} accept\n", ip_, node_.subnet(family_));
  }

 private:
  std::string dnat(const std::string& key, const std::string& map) const {
    return fmt::format("meta l4proto {{ 6, 17, 132 }} dnat {} addr . port to {} map {}\n", ip_, key, map);
  }

  const LocalNode& node_;
  const AddressPlan& plan_;
  Family family_;
  std::string ip_;
  std::string key_;
  std::string from_outside_;
};

std::string chain(std::string_view name, std::string_view hook, const std::string& rules) {
  return fmt::format("chain {} {{\n{}\n{}}}\n", name, hook, rules);
}

std::string datapath_chains(const LocalNode& node) {
  const NodeConfig& config = *node.config;
  const char* ip = nft_ip(config.encap_ip.family());
  if (node.host_forwards_tunnels()) {
    // Open vSwitch is behind the gateway bridge, whose flows put the address back.
    return chain("tunnels", "type filter hook prerouting priority -300",
                 fmt::format(R"(udp dport {0} iifname "{1}" {2} saddr {3} notrack accept
udp dport {0} iifname != {{ "{1}", "{4}" }} {2} daddr {3} {2} daddr set {5} notrack
)",
                             config.encap_port, node.uplink.bridge, ip, config.encap_ip, kManagementPort,
                             config.plan.address(Masquerade::next_hop, config.encap_ip.family())));
  }
  if (config.datapath == Datapath::userspace) {
    // The kernel sees each frame on the NIC too. The rule stops matching once the NIC has its routes back.
    return chain("duplicates", "type filter hook prerouting priority -450",
                 fmt::format("iifname \"{}\" fib saddr . iif oif missing drop\n", node.uplink.name));
  }
  // Each flow in a tunnel has a source port of its own, and none is ever answered.
  const auto untracked = [&](std::string_view field) {
    return fmt::format("udp dport {} {} {} {} notrack\n", config.encap_port, ip, field, config.encap_ip);
  };
  return chain("tunnel_in", "type filter hook prerouting priority -300", untracked("daddr")) +
         chain("tunnel_out", "type filter hook output priority -300", untracked("saddr"));
}

// The user-space datapath corrupts an ICMPv6 "packet too big" when it applies NAT. So the MSS of Service
// traffic that the host forwards is clamped to fit any link.
std::string segment_size_chain(const LocalNode& node) {
  if (node.config->datapath != Datapath::userspace || !node.plan().has(Family::v6)) return {};
  return chain("segment_size", "type filter hook forward priority -150",
               "meta nfproto ipv6 ct status dnat tcp flags syn tcp option maxseg size set 1220\n");
}

}  // namespace

host::NftContent nftables_table(const LocalNode& node, const HostConfig& host) {
  PerFamily<Elements> elements;
  const HostEgress egress = host.egress();
  for (const ExternalFrontend* frontend : host.frontends())
    add_frontend(*frontend, elements[frontend->address.family()]);

  // What the host has sent elsewhere by DNAT stays on the host, or is on its way back into OVN.
  const std::string only_from_pods = fmt::format(
      "iifname != \"{}\" accept\nct direction reply accept\nct status dnat accept\n", kManagementPort);
  NftTable table{
      .prerouting = "jump guard\n",
      .output = "jump guard\n",
      .steer = only_from_pods,
      .to_pods = fmt::format("oifname != \"{0}\" accept\niifname \"{0}\" accept\nct direction reply accept\n",
                             kManagementPort),
      .postrouting =
          fmt::format("meta mark & {0:#x} != 0 meta mark set meta mark ^ {0:#x} accept\n", kKeepSource),
      // The host's own neighbour solicitations count as coming in on the link that they leave by.
      .leaks = fmt::format("oifname \"{}\" accept\n", kManagementPort) + only_from_pods};
  for (const Family family : node.plan().families()) {
    const FamilyRules rules(node, family);
    rules.add_frontends(elements[family], table);
    add_egress_rules(node, family, egress, table);
    rules.add_forwarding(table);
    rules.add_masquerading(table);
  }
  // route_localnet on the management port is for the replies of such host ports, which are not yet
  // translated.
  const std::string loopback =
      chain("loopback", "type filter hook prerouting priority -290",
            fmt::format("iifname \"{}\" ip daddr 127.0.0.0/8 drop\n", kManagementPort));
  return {std::move(table.sets),
          datapath_chains(node) + segment_size_chain(node) + loopback + chain("guard", "", table.guard) +
              chain("prerouting", "type nat hook prerouting priority -100", table.prerouting) +
              chain("output", "type nat hook output priority -100", table.output) +
              chain("steer", "type filter hook prerouting priority -90", table.steer) +
              chain("to_pods", "type filter hook forward priority -10",
                    table.to_pods + "ct status dnat accept\ndrop\n") +
              chain("postrouting", "type nat hook postrouting priority 100", table.postrouting) +
              chain("leaks", "type filter hook postrouting priority 200", table.leaks)};
}

}  // namespace ovenbird::network
