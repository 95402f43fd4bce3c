#include "node/preflight.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"

namespace ovenbird::node {
namespace {

// An outer IP header, UDP, GENEVE with OVN's option, and the inner Ethernet header.
constexpr int tunnel_overhead(Family family) { return by_family(family, 20, 40) + 8 + 16 + 14; }

bool is_on_uplink(const host::Uplink& uplink, const IpAddress& address) {
  const auto& own = uplink.address[address.family()];
  return own && own->contains(address);
}

IpAddress choose_encap_ip(const Options& options, const host::Uplink& uplink) {
  // The user-space datapath can end a tunnel only on one of its own bridges.
  const auto usable = [&](const IpAddress& address) {
    return options.network.datapath == network::Datapath::kernel || is_on_uplink(uplink, address);
  };
  if (const auto& given = options.encap_ip) {
    if (!has_address(uplink, *given)) fail("--encap-ip {} is not an address of this host", *given);
    if (!usable(*given))
      fail("--encap-ip {} is not on the uplink {}, as --datapath userspace needs", *given, uplink.name);
    return *given;
  }
  for (const IpAddress& address : options.node_ips) {
    if (has_address(uplink, address) && usable(address)) return address;
  }
  return uplink.address[options.network.plan.families().front()]->address;
}

void check_mtu(const network::NodeConfig& config, const host::Uplink& uplink) {
  if (config.plan.has(Family::v6) && config.mtu < 1280)
    fail("--mtu {} is below the 1280 that IPv6 needs", config.mtu);
  const int overhead = is_on_uplink(uplink, config.encap_ip) ? tunnel_overhead(config.encap_ip.family()) : 0;
  if (config.mtu + overhead > uplink.mtu) {
    fail(
        "--mtu {} does not fit the uplink {}, whose MTU is {}; with the tunnel's headers it can be {} at most",
        config.mtu, uplink.name, uplink.mtu, uplink.mtu - overhead);
  }
}

void check_plan(const network::AddressPlan& plan) {
  plan.validate();
  if (plan.service_subnets.empty())
    fail("--k8s-service-cidrs is empty; give the API server's range, such as 10.96.0.0/12");
}

}  // namespace

bool has_address(const host::Uplink& uplink, const IpAddress& address) {
  return std::ranges::find(uplink.host_addresses, address, &Subnet::address) != uplink.host_addresses.end();
}

host::Uplink read_uplink(host::Routing& routing, const std::string& nic, const Options& options) {
  host::Uplink uplink = host::inspect_uplink(routing, nic, options.node_ips);
  const network::AddressPlan& plan = options.network.plan;
  for (const Family family : plan.families()) {
    if (!uplink.address[family]) {
      fail(
          "the uplink {} has no {} address, which --cluster-subnets calls for; give it one, or choose another with --gateway-interface",
          nic, family_name(family));
    }
    if (const IpAddress* next_hop = first_of(options.next_hops, family)) uplink.next_hop[family] = *next_hop;
  }
  // These were left by an earlier network plugin, and are no way to reach the host.
  std::erase_if(uplink.host_addresses, [&](const Subnet& subnet) {
    return plan.is_pod_address(subnet.address) || any_contains(plan.service_subnets, subnet.address) ||
           plan.masquerade[subnet.family()].contains(subnet.address);
  });
  return uplink;
}

Setting preflight(const Options& options) {
  check_plan(options.network.plan);
  host::Routing routing;
  const auto choose_uplink = [&] {
    return host::choose_uplink(routing, options.gateway_interface, options.gateway_vlan);
  };
  // A mistake in what the user gave is reported ahead of a default that does not work.
  if (!options.gateway_interface.empty()) choose_uplink();
  Setting setting{.config = options.network, .kube = kube::load_config(options.kube)};

  const host::Uplink& uplink = setting.uplink = read_uplink(routing, choose_uplink(), options);
  for (const Family family : setting.config.plan.families())
    setting.config.plan.check_clear_of(*uplink.address[family], uplink.name);
  for (const IpAddress& next_hop : options.next_hops) {
    if (!is_on_uplink(uplink, next_hop) && !next_hop.is_link_local()) {
      fail("--gateway-nexthop {} is not on the network of the uplink {}", next_hop, uplink.name);
    }
  }
  setting.config.encap_ip = choose_encap_ip(options, uplink);
  check_mtu(setting.config, uplink);
  if (geteuid() != 0) fail("the node agent changes the host's network, and has to run as root");
  return setting;
}

}  // namespace ovenbird::node
