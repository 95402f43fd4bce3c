#include "node/host/preflight.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "host/conntrack.hpp"
#include "node/host/gateway.hpp"
#include "node/host/physical_networks.hpp"

namespace ovenbird::node {
namespace {

// An outer IP header, UDP, GENEVE with OVN's option, and the inner Ethernet header.
constexpr int tunnel_overhead(Family family) { return by_family(family, 20, 40) + 8 + 16 + 14; }

constexpr int kSmallestIpv6Mtu = 1280;
// It covers the tunnel in either family, and gives the 1400 that OVN-Kubernetes has on Ethernet.
constexpr int kMtuHeadroom = 100;
// One connection is tracked in up to six zones on its way through a node.
constexpr int kPodsPerTable = 8;

bool is_on_uplink(const host::Uplink& uplink, const IpAddress& address) {
  const auto& own = uplink.address[address.family()];
  return own && own->contains(address);
}

IpAddress choose_encap_ip(const Options& options, const host::Uplink& uplink) {
  // The user-space datapath can end a tunnel only at the MAC address that its bridge's flows know.
  const auto usable = [&](const IpAddress& address) {
    return options.config.datapath == network::Datapath::kernel ||
           (is_on_uplink(uplink, address) &&
            (uplink.is_bridged() || options.config.plan.has(address.family())));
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
  return uplink.address[options.config.plan.families().front()]->address;
}

// A NIC that another program depends on is never bridged. If it already is, the node falls back to routed
// mode.
void avoid_obstacle(host::Routing& routing, const Options& options, ResolvedConfig& resolved) {
  const host::Uplink& uplink = resolved.uplink;
  const std::string obstacle = find_obstacle(routing, uplink, options);
  if (obstacle.empty()) return;
  const auto bridge = routing.link(uplink.bridge);
  if (!(bridge && holds_nic(routing, options, *bridge)) && !std::filesystem::exists(fallback_mark(options))) {
    fail(
        "{}; use gateway.mode=routed, or have netplan or NetworkManager make an Open vSwitch bridge such as br-ex: docs/guides/shared-gateway.md",
        obstacle);
  }
  const Gateway gateway = fall_back(uplink.name, options, obstacle);
  resolved.config.gateway_mode = gateway.mode;
  resolved.fallback = gateway.fallback;
  resolved.uplink = read_uplink(routing, gateway.uplink, options);
}

class DeferredTermination {
 public:
  DeferredTermination() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  DeferredTermination(const DeferredTermination&) = delete;
  DeferredTermination& operator=(const DeferredTermination&) = delete;
  ~DeferredTermination() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

bool has_address(const host::Uplink& uplink, const IpAddress& address) {
  return contains(uplink.host_addresses, address, &Subnet::address);
}

int choose_mtu(host::Routing& routing, const Options& options, const host::Uplink& uplink,
               const IpAddress& encap_ip) {
  const host::Link link = is_on_uplink(uplink, encap_ip) ? host::Link{.name = uplink.name, .mtu = uplink.mtu}
                                                         : host::choose_uplink(routing, {}, {encap_ip}, 0);
  const int largest = link.mtu - tunnel_overhead(encap_ip.family());
  const int smallest = options.config.plan.has(Family::v6) ? kSmallestIpv6Mtu : 576;
  const int mtu = options.mtu.value_or(std::max(link.mtu - kMtuHeadroom, smallest));
  if (mtu < smallest) fail("--mtu {} is below the {} that IPv6 needs", mtu, smallest);
  if (mtu > largest) {
    fail("{} {} does not fit the uplink {}, whose MTU is {}; with the tunnel's headers it can be {} at most",
         options.mtu ? "--mtu" : "the smallest MTU for pods,", mtu, link.name, link.mtu, largest);
  }
  return mtu;
}

host::Uplink read_uplink(host::Routing& routing, const host::Uplink& chosen, const Options& options) {
  host::Uplink uplink = host::inspect_uplink(routing, chosen, options.node_ips);
  const network::AddressPlan& plan = options.config.plan;
  for (const Family family : plan.families()) {
    if (!uplink.address[family]) {
      fail(
          "the uplink {} has no {} address, which --cluster-subnets calls for; give it one, or choose another with --gateway-interface",
          uplink.name, family_name(family));
    }
    if (const IpAddress* next_hop = first_of(options.next_hops, family);
        next_hop != nullptr && uplink.is_bridged()) {
      uplink.next_hop[family] = *next_hop;
      uplink.routes[Subnet::everything(family)] = true;
    }
  }
  // These were left by an earlier network plugin, and are no way to reach the host.
  std::erase_if(uplink.host_addresses, [&](const Subnet& subnet) {
    return plan.is_pod_address(subnet.address) || plan.masquerade[subnet.family()].contains(subnet.address);
  });
  return uplink;
}

ResolvedConfig preflight(const Options& options) {
  options.config.plan.validate();
  host::Routing routing;
  // A mistake in what the user gave is reported ahead of a default that does not work.
  if (!options.gateway_interface.empty()) host::choose_uplink(routing, options.gateway_interface, {}, 0);
  ResolvedConfig resolved{.config = options.config, .kube = kube::load_config(options.kube)};
  resolved.kube.server.requests_per_connection = 8;

  const Gateway gateway = choose_gateway(routing, options);
  resolved.config.gateway_mode = gateway.mode;
  resolved.fallback = gateway.fallback;
  const host::Uplink& uplink = resolved.uplink = read_uplink(routing, gateway.uplink, options);
  for (const Family family : resolved.config.plan.families())
    resolved.config.plan.check_clear_of(*uplink.address[family], uplink.name);
  for (const IpAddress& next_hop : options.next_hops) {
    if (uplink.is_bridged() && !is_on_uplink(uplink, next_hop) && !next_hop.is_link_local()) {
      fail("--gateway-nexthop {} is not on the network of the uplink {}", next_hop, uplink.name);
    }
  }
  resolved.config.encap_ip = choose_encap_ip(options, uplink);
  resolved.config.mtu = choose_mtu(routing, options, uplink, resolved.config.encap_ip);
  resolved.config.physical_networks = read_physical_networks(routing, uplink, options);
  resolved.config.pod_connection_limit =
      options.pod_connection_limit.value_or(host::conntrack_size() / kPodsPerTable);
  if (geteuid() != 0) fail("the node agent changes the host's network, and has to run as root");
  if (uplink.bridging == host::Uplink::Bridging::by_agent) avoid_obstacle(routing, options, resolved);
  return resolved;
}

void undo_earlier_config(const Options& options, const ResolvedConfig& resolved) {
  // Between leaving its bridge and getting its address back, a NIC carries nothing, and the kubelet could
  // not fetch the next agent.
  const DeferredTermination deferred;
  if (resolved.fallback.empty()) {
    std::filesystem::remove(fallback_mark(options));
  } else {
    replace_file(fallback_mark(options), resolved.fallback + "\n", 0600);
  }
  release_spare_nics(options, resolved.config.physical_networks);
  host::Routing routing;
  leave_bridges(routing, options, resolved.uplink.bridge);
}

}  // namespace ovenbird::node
