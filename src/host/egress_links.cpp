#include "host/egress_links.hpp"

#include <linux/if_addr.h>
#include <linux/rtnetlink.h>

#include "base/containers.hpp"
#include "host/sysctl.hpp"
#include "host/uplink.hpp"

namespace ovenbird::host {
namespace {

constexpr int kLoopback = 1;

// Only egress IPs are /32 or /128 among our addresses.
bool is_egress_address(const Address& address) { return address.is_ours() && address.subnet.size() == 1; }

// A kubelet without --node-ip takes a link's first address for the node's. IPv4 lists the oldest first, so
// ours is there only behind one of the host's.
void configure_addresses(Routing& routing, std::set<EgressAddress> missing) {
  std::set<int> led_by_host;
  const auto would_lead = [&](const EgressAddress& held) {
    return held.address.family() == Family::v4 && !led_by_host.contains(held.link);
  };
  for (const Address& address : routing.addresses()) {
    if (address.is_hosts() && address.subnet.family() == Family::v4 && address.scope == RT_SCOPE_UNIVERSE)
      led_by_host.insert(address.link);
    const EgressAddress present{address.subnet.address, address.link};
    if (is_egress_address(address) && (would_lead(present) || missing.erase(present) == 0))
      routing.remove(address);
  }
  std::erase_if(missing, would_lead);
  for (const EgressAddress& held : missing) {
    // The host must not pick it for its own connections, which IPv4 would not do anyway.
    const auto avoid = by_family<std::uint32_t>(held.address.family(), 0, IFA_F_DEPRECATED);
    routing.add(Address{.link = held.link,
                        .subnet = Subnet::host(held.address),
                        .flags = avoid | IFA_F_NOPREFIXROUTE,
                        .metric = kOurMetric});
  }
}

// IPv6 lists the newest address first, so ours goes on the loopback, and the link answers for it as a proxy.
// Linux does that only on a link that forwards.
bool prepare_proxy(const Link& link) {
  if (read_sysctl(link_sysctl(Family::v6, link.name, "forwarding")) == 0) return false;
  // systemd-networkd resets the link's own setting. Either has effect only on the addresses that are listed.
  ensure_sysctl(link_sysctl(Family::v6, "all", "proxy_ndp"), 1);
  ensure_sysctl(fmt::format("/proc/sys/net/ipv6/neigh/{}/proxy_delay", link.name), 0);
  return true;
}

void configure_proxies(Routing& routing, std::set<NeighborProxy> missing) {
  for (const NeighborProxy& proxy : routing.proxies()) {
    if (missing.erase(proxy) == 0) routing.remove(proxy);
  }
  for (const NeighborProxy& proxy : missing) routing.add(proxy);
}

// The link's routes from all of the host's tables, without their sources. Where none is a default route,
// everything counts as on the link.
std::vector<Route> table_for(const EgressAddress& held, std::vector<Route> routes) {
  const Subnet everything = Subnet::everything(held.address.family());
  std::ranges::stable_sort(
      routes, {}, [](const Route& route) { return std::pair(route.table != RT_TABLE_MAIN, route.metric); });
  std::vector<Route> table;
  const auto add = [&](const Subnet& destination, std::optional<IpAddress> gateway, std::uint32_t flags) {
    if (contains(table, destination, &Route::destination)) return;
    const bool on_link = !gateway && destination.family() == Family::v4;
    table.push_back({.destination = destination,
                     .link = held.link,
                     .gateway = gateway,
                     .table = held.mark(),
                     .metric = kOurMetric,
                     // systemd-networkd deletes other programs' routes from the links that it manages.
                     .protocol = RTPROT_KERNEL,
                     .scope = static_cast<std::uint8_t>(on_link ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE),
                     .flags = flags});
  };
  for (const Route& route : routes) {
    if (route.is_ours() || !everything.contains(route.destination)) continue;
    const auto gateway = route.gateway_on(held.link);
    if (gateway || route.link == held.link) add(route.destination, gateway, route.flags);
  }
  add(everything, std::nullopt, 0);
  // A gateway has to be reachable before a route through it is accepted.
  std::ranges::stable_partition(table, [](const Route& route) { return !route.gateway; });
  return table;
}

void configure_routes(Routing& routing, const std::set<EgressAddress>& held) {
  const std::vector<Route> present = routing.routes();
  std::vector<Route> wanted;
  std::set<MarkRule> rules;
  for (const EgressAddress& each : held) {
    if (rules.insert({each.address.family(), each.mark()}).second)
      std::ranges::move(table_for(each, present), std::back_inserter(wanted));
  }
  for (const Route& route : present) {
    if (route.is_for_egress_ip() && std::erase(wanted, route) == 0) routing.remove(route);
  }
  for (const Route& route : wanted) routing.add(route);
  for (const MarkRule& rule : routing.rules()) {
    if (rules.erase(rule) == 0) routing.remove(rule);
  }
  for (const MarkRule& rule : rules) routing.add(rule);
}

// Unless the link has the default route, replies come in on it from addresses that are routed elsewhere.
void loosen_reverse_path_check(Routing& routing, const Link& link) {
  const std::vector<Route> defaults = default_routes(routing);
  if (!defaults.empty() && defaults.front().link == link.index) return;
  const std::string own = link_sysctl(Family::v4, link.name, "rp_filter");
  if (std::max(read_sysctl(own), read_sysctl(link_sysctl(Family::v4, "all", "rp_filter"))) == 1)
    ensure_sysctl(own, 2);
}

}  // namespace

void configure_egress_links(Routing& routing, const std::set<EgressAddress>& held) {
  std::set<EgressAddress> on_links;
  std::set<EgressAddress> addresses;
  std::set<NeighborProxy> proxies;
  for (const EgressAddress& each : held) {
    // A link that is down takes no routes, and must not hold up the rest of the host.
    const auto link = routing.link(each.link);
    if (!link || !link->up) continue;
    on_links.insert(each);
    if (each.address.family() == Family::v4) loosen_reverse_path_check(routing, *link);
    const bool is_proxied = each.address.family() == Family::v6 && prepare_proxy(*link);
    if (is_proxied) proxies.insert({each.link, each.address});
    addresses.insert({each.address, is_proxied ? kLoopback : each.link});
  }
  configure_proxies(routing, std::move(proxies));
  configure_addresses(routing, std::move(addresses));
  configure_routes(routing, on_links);
}

}  // namespace ovenbird::host
