#include "host/uplink.hpp"

#include <linux/rtnetlink.h>

#include <ranges>
#include <tuple>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "host/takeover.hpp"

namespace ovenbird::host {
namespace {

// With more routes than this, everything beyond the uplink's own network is left to the host.
constexpr std::size_t kMaxRoutes = 256;

Link default_link(Routing& routing, const std::vector<Link>& links) {
  for (const Route& route : default_routes(routing)) {
    for (const Link& link : links) {
      if (route.link == link.index || route.gateway_on(link.index)) return link;
    }
  }
  fail("the host has no default route to tell its uplink by; name the uplink with --gateway-interface");
}

// An address on a dummy link or the loopback is announced by a routing protocol, and does not identify the
// uplink.
std::optional<Link> nic_with(Routing& routing, const std::vector<IpAddress>& wanted) {
  const std::vector<Address> addresses = routing.addresses();
  for (const IpAddress& each : wanted) {
    for (const Address& address : addresses) {
      auto link = address.subnet.address == each ? routing.link(address.link) : std::nullopt;
      if (link && !link->is_loopback && link->kind != "dummy") return link;
    }
  }
  return std::nullopt;
}

void read_addresses(Routing& routing, const std::vector<int>& indexes,
                    const std::vector<IpAddress>& preferred, Uplink& uplink) {
  // The kernel's own order changes when addresses move, so the choice must not depend on it.
  std::vector<std::tuple<bool, bool, bool, bool, Subnet>> ranked;
  for (const Address& address : routing.addresses()) {
    const Subnet& subnet = address.subnet;
    if (!address.is_hosts() || subnet.address.is_loopback()) continue;
    if (address.scope >= RT_SCOPE_LINK || subnet.address.is_link_local()) {
      uplink.local_addresses.push_back(subnet.address);
      continue;
    }
    uplink.host_addresses.push_back(subnet);
    const bool is_on_uplink = contains(indexes, address.link);
    const bool is_preferred = contains(preferred, subnet.address);
    if (!is_on_uplink || !uplink.is_bridged())
      uplink.other_networks.try_emplace(subnet.network(), address.link);
    if (!is_on_uplink && (uplink.is_bridged() || !is_preferred)) continue;
    // IPv6 has the flag of a temporary address in the place of IFA_F_SECONDARY.
    ranked.emplace_back(!is_on_uplink, !is_preferred, subnet.size() == 1,
                        (address.flags & (IFA_F_SECONDARY | IFA_F_DEPRECATED)) != 0, subnet);
  }
  sort_unique(uplink.host_addresses);
  sort_unique(uplink.local_addresses);
  std::ranges::sort(ranked, std::greater());
  for (const auto& candidate : ranked)
    uplink.address[std::get<Subnet>(candidate).family()] = std::get<Subnet>(candidate);
}

void read_routes(Routing& routing, const std::vector<int>& indexes, Uplink& uplink) {
  std::vector<Route> routes = routing.routes();
  std::ranges::stable_sort(routes, {}, &Route::metric);
  for (const Route& route : routes) {
    const Family family = route.destination.family();
    const std::optional<Subnet>& own = uplink.address[family];
    // The networks of our own addresses have our metric.
    if (!own || route.table != RT_TABLE_MAIN || route.is_ours() ||
        route.destination.address.is_link_local() ||
        (route.protocol == RTPROT_KERNEL && route.metric == kOurMetric)) {
      continue;
    }
    uplink.routes.try_emplace(route.destination, std::ranges::any_of(indexes, [&](int index) {
                                if (const auto gateway = route.gateway_on(index))
                                  return gateway == uplink.next_hop[family];
                                return route.link == index && own->contains(route.destination);
                              }));
  }
  if (uplink.routes.size() > kMaxRoutes) {
    const bool all_agree = std::ranges::all_of(uplink.routes | std::views::values, std::identity());
    uplink.routes = {{Subnet::everything(Family::v4), all_agree},
                     {Subnet::everything(Family::v6), all_agree}};
  }
  for (const Family family : kFamilies) {
    if (const auto& own = uplink.address[family]) uplink.routes.try_emplace(own->network(), true);
  }
}

}  // namespace

std::vector<Route> default_routes(Routing& routing) {
  std::vector<Route> routes = routing.routes();
  std::erase_if(routes, [](const Route& route) {
    return route.destination.length != 0 || route.table != RT_TABLE_MAIN;
  });
  std::ranges::stable_sort(routes, {},
                           [](const Route& route) { return std::pair(route.destination, route.metric); });
  return routes;
}

Link choose_uplink(Routing& routing, const std::string& name, const std::vector<IpAddress>& addresses,
                   int vlan) {
  const std::vector<Link> links = routing.links();
  std::optional<Link> link = name.empty() ? nic_with(routing, addresses) : routing.link(name);
  if (!name.empty() && !link) {
    fail("--gateway-interface {} does not exist; this host has {}", quote(name),
         join(links | std::views::take(12), ", ", [](const Link& each) { return each.name; }));
  }
  if (!link) link = default_link(routing, links);
  if (auto nic = taken_nic(routing, *link)) link = std::move(nic);

  if (vlan != 0 && link->vlan != vlan) {
    const auto tagged = std::ranges::find_if(
        links, [&](const Link& each) { return each.parent == link->index && each.vlan == vlan; });
    if (tagged == links.end()) {
      fail("--gateway-vlanid {}: {} has no device for that VLAN; make one that holds the node's address",
           vlan, link->name);
    }
    link = *tagged;
  }
  if (link->is_loopback) fail("{} cannot be the uplink; choose a NIC with --gateway-interface", link->name);
  if (const auto master = routing.link(link->master);
      master && master->kind != "openvswitch" && master->kind != "vrf") {
    fail("{} is a port of {}; give that to --gateway-interface", link->name, master->name);
  }
  return *link;
}

Uplink inspect_uplink(Routing& routing, const Uplink& chosen, const std::vector<IpAddress>& preferred) {
  Uplink uplink{.name = chosen.name, .bridge = chosen.bridge, .bridging = chosen.bridging};
  const std::string& name = chosen.bridging == Uplink::Bridging::by_host ? chosen.bridge : chosen.name;
  const auto link = routing.link(name);
  if (!link) fail("the uplink {} is gone", name);
  uplink.mac = link->mac;
  uplink.mtu = link->mtu;
  std::vector<int> indexes = {link->index};
  if (const auto bridge = taking_bridge(routing, *link)) indexes.push_back(bridge->index);

  read_addresses(routing, indexes, preferred, uplink);
  for (const Route& route : default_routes(routing)) {
    auto& next_hop = uplink.next_hop[route.destination.family()];
    for (const int index : indexes) {
      if (!next_hop) next_hop = route.gateway_on(index);
    }
  }
  if (uplink.is_bridged()) read_routes(routing, indexes, uplink);
  return uplink;
}

}  // namespace ovenbird::host
