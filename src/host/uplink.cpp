#include "host/uplink.hpp"

#include <linux/rtnetlink.h>
#include <net/if.h>

#include <ranges>
#include <tuple>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "host/nftables.hpp"
#include "host/routing.hpp"
#include "host/sysctl.hpp"

namespace ovenbird::host {
namespace {

// A bridge's own port is a tap device in the user-space datapath.
bool is_bridge_port(const Link& link) { return link.kind == "openvswitch" || link.kind == "tun"; }

// The names of two VLANs can be cut to the same bridge's name, and they share a MAC address too.
std::string bridge_alias(const Link& nic) { return "bridge of " + nic.name; }

const Link* nic_of(const Link& bridge, const std::vector<Link>& links) {
  if (!is_bridge_port(bridge)) return nullptr;
  const Link* found = nullptr;
  for (const Link& link : links) {
    if (bridge_name(link.name) == bridge.name && (found == nullptr || bridge.alias == bridge_alias(link)))
      found = &link;
  }
  return found;
}

// The kernel gives every link an IPv6 link-local address of its own.
bool is_movable(const Address& address) {
  return !address.is_ours() &&
         !(address.subnet.family() == Family::v6 && address.subnet.address.is_link_local());
}

// In the order of preference: IPv4 first, then by metric.
std::vector<Route> default_routes(Routing& routing) {
  std::vector<Route> routes = routing.routes();
  std::erase_if(routes, [](const Route& route) {
    return route.destination.length != 0 || route.table != RT_TABLE_MAIN;
  });
  std::ranges::stable_sort(routes, {},
                           [](const Route& route) { return std::pair(route.destination, route.metric); });
  return routes;
}

const Link& default_link(Routing& routing, const std::vector<Link>& links) {
  for (const Route& route : default_routes(routing)) {
    for (const Link& link : links) {
      if (route.link == link.index || route.gateway_on(link.index)) return link;
    }
  }
  fail("the host has no default route to tell its uplink by; name the uplink with --gateway-interface");
}

bool move_configuration(Routing& routing, const Link& from, const Link& to) {
  std::vector<Address> addresses = routing.addresses();
  std::erase_if(addresses,
                [&](const Address& address) { return address.link != from.index || !is_movable(address); });
  std::vector<std::pair<Route, Route>> routes;
  for (const Route& route : routing.routes()) {
    if (route.protocol == RTPROT_KERNEL || route.protocol == kOurProtocol) continue;
    if (auto moved = route.moved(from.index, to.index)) routes.emplace_back(route, std::move(*moved));
  }
  // A gateway has to be reachable before a route through it is accepted.
  std::ranges::stable_partition(
      routes, [](const auto& route) { return route.first.link != 0 && !route.first.gateway; });

  routing.set_up(to);
  for (Address address : addresses) {
    address.link = to.index;
    routing.add(address);
  }
  for (const auto& [before, after] : routes) routing.add(after, before.link == 0);
  for (const auto& [before, after] : routes) {
    if (before.link != 0) routing.remove(before);
  }
  // Secondary addresses are listed last, and removing their primary first would take them along.
  for (const Address& address : addresses | std::views::reverse) routing.remove(address);
  return !addresses.empty() || !routes.empty();
}

std::string ipv6_setting(const Link& link, const std::string& setting) {
  return link_sysctl(Family::v6, link.name, setting);
}

}  // namespace

std::string bridge_name(const std::string& nic) { return ("br" + nic).substr(0, IFNAMSIZ - 1); }

std::string choose_uplink(Routing& routing, const std::string& name, int vlan) {
  const std::vector<Link> links = routing.links();
  const auto named = std::ranges::find(links, name, &Link::name);
  if (!name.empty() && named == links.end()) {
    fail("--gateway-interface {} does not exist; this host has {}", quote(name),
         join(links | std::views::take(12), ", ", [](const Link& link) { return link.name; }));
  }
  const Link* nic = name.empty() ? &default_link(routing, links) : &*named;
  if (const Link* taken = nic_of(*nic, links)) nic = taken;

  if (vlan != 0 && nic->vlan != vlan) {
    const auto tagged = std::ranges::find_if(
        links, [&](const Link& link) { return link.parent == nic->index && link.vlan == vlan; });
    if (tagged == links.end()) {
      fail("--gateway-vlanid {}: {} has no device for that VLAN; make one that holds the node's address",
           vlan, nic->name);
    }
    nic = &*tagged;
  }
  if (!nic->is_ethernet || is_bridge_port(*nic)) {
    fail(
        "{} cannot be the uplink, which must be an Ethernet NIC, bond or VLAN; choose one with --gateway-interface",
        nic->name);
  }
  check_link_name(nic->name);
  if (const auto master = routing.link(nic->master); master && master->kind != "openvswitch") {
    fail("{} is a port of {}; give that to --gateway-interface", nic->name, master->name);
  }
  if (const auto bridge = routing.link(bridge_name(nic->name)); bridge && !is_bridge_port(*bridge)) {
    fail("{} exists and is not Open vSwitch's; the uplink {} needs that name for its bridge", bridge->name,
         nic->name);
  }
  return nic->name;
}

Uplink inspect_uplink(Routing& routing, const std::string& nic, const std::vector<IpAddress>& preferred) {
  const auto link = routing.link(nic);
  if (!link) fail("the uplink {} is gone", nic);
  Uplink uplink{.name = nic, .bridge = bridge_name(nic), .mac = link->mac, .mtu = link->mtu};
  const auto bridge = routing.link(uplink.bridge);
  const std::array indexes = {link->index, bridge ? bridge->index : link->index};

  // The kernel's own order changes when addresses move, so the choice must not depend on it.
  std::vector<std::tuple<bool, bool, bool, Subnet>> ranked;
  for (const Address& address : routing.addresses()) {
    const Subnet& subnet = address.subnet;
    if (!is_movable(address) || address.scope >= RT_SCOPE_LINK || subnet.address.is_link_local()) continue;
    uplink.host_addresses.push_back(subnet);
    if (!contains(indexes, address.link)) {
      uplink.other_networks.try_emplace(subnet.network(), address.link);
      continue;
    }
    ranked.emplace_back(!contains(preferred, subnet.address), subnet.size() == 1,
                        (address.flags & (IFA_F_SECONDARY | IFA_F_DEPRECATED)) != 0, subnet);
  }
  sort_unique(uplink.host_addresses);
  std::ranges::sort(ranked, std::greater());
  for (const auto& candidate : ranked)
    uplink.address[std::get<Subnet>(candidate).family()] = std::get<Subnet>(candidate);

  for (const Route& route : default_routes(routing)) {
    auto& next_hop = uplink.next_hop[route.destination.family()];
    for (const int index : indexes) {
      if (!next_hop) next_hop = route.gateway_on(index);
    }
  }
  return uplink;
}

bool take_uplink(Routing& routing, const std::string& nic) {
  const auto link = routing.link(nic);
  const auto bridge = routing.link(bridge_name(nic));
  if (!link) fail("the uplink {} is gone", nic);
  if (!bridge || bridge->mac != link->mac) fail("Open vSwitch has not made {} yet", bridge_name(nic));

  if (bridge->alias.empty()) routing.set_alias(*bridge, bridge_alias(*link));
  if (read_sysctl(ipv6_setting(*link, "disable_ipv6")) == 0) {
    ensure_sysctl(ipv6_setting(*bridge, "disable_ipv6"), 0);
    // The NIC has the same link-local address, and would answer the check for duplicates.
    ensure_sysctl(ipv6_setting(*bridge, "accept_dad"), 0);
    // With 1, a host that forwards ignores router advertisements.
    ensure_sysctl(ipv6_setting(*bridge, "accept_ra"),
                  read_sysctl(ipv6_setting(*link, "accept_ra")) == 0 ? 0 : 2);
  }
  routing.set_up(*link);
  const bool moved = move_configuration(routing, *link, *bridge);
  ensure_sysctl(ipv6_setting(*link, "disable_ipv6"), 1);
  return moved;
}

std::vector<std::string> bridged_uplinks(Routing& routing) {
  std::vector<std::string> nics;
  const std::vector<Link> links = routing.links();
  for (const Link& bridge : links) {
    if (const Link* nic = nic_of(bridge, links); nic != nullptr && nic->mac == bridge.mac)
      nics.push_back(nic->name);
  }
  return nics;
}

bool release_uplink(Routing& routing, const std::string& nic) {
  const auto link = routing.link(nic);
  const auto bridge = routing.link(bridge_name(nic));
  if (!link || !bridge) return false;
  if (link->master != 0) fail("{} is still a port of a datapath; remove it from {} first", nic, bridge->name);
  if (read_sysctl(ipv6_setting(*bridge, "disable_ipv6")) == 0)
    ensure_sysctl(ipv6_setting(*link, "disable_ipv6"), 0);
  return move_configuration(routing, *bridge, *link);
}

}  // namespace ovenbird::host
