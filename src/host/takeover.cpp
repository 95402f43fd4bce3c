#include "host/takeover.hpp"

#include <linux/rtnetlink.h>
#include <net/if.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/log.hpp"
#include "host/sysctl.hpp"

namespace ovenbird::host {
namespace {

// The names of two VLANs can be cut to the same bridge's name, so the bridge's alias says whose it is.
constexpr std::string_view kAliasPrefix = "bridge of ";

bool move_state(Routing& routing, const LinkState& state, const Link& from, const Link& to) {
  if (state.addresses.empty() && state.routes.empty()) return false;
  state.add_to(routing, from.index, to);
  for (const Route& route : state.routes) {
    if (route.link != 0) routing.remove(route);
  }
  // Secondary addresses are listed last, and removing their primary first would take them along.
  for (const Address& address : state.addresses | std::views::reverse) routing.remove(address);
  return true;
}

std::string ipv6_setting(const Link& link, const std::string& setting) {
  return link_sysctl(Family::v6, link.name, setting);
}

}  // namespace

std::string bridge_name(const std::string& nic) { return ("br" + nic).substr(0, IFNAMSIZ - 1); }

std::optional<Link> taken_nic(Routing& routing, const Link& bridge) {
  if (!bridge.may_be_ovs_bridge() || !bridge.alias.starts_with(kAliasPrefix)) return std::nullopt;
  const std::string nic = bridge.alias.substr(kAliasPrefix.size());
  return bridge_name(nic) == bridge.name ? routing.link(nic) : std::nullopt;
}

std::optional<Link> taking_bridge(Routing& routing, const Link& nic) {
  auto bridge = routing.link(bridge_name(nic.name));
  const auto taken = bridge ? taken_nic(routing, *bridge) : std::nullopt;
  return taken && taken->index == nic.index ? bridge : std::nullopt;
}

LinkState LinkState::read(Routing& routing, const Link& link) {
  LinkState state{routing.addresses(), routing.routes()};
  std::erase_if(state.addresses,
                [&](const Address& address) { return address.link != link.index || !address.is_hosts(); });
  std::erase_if(state.routes, [&](const Route& route) {
    return route.protocol == RTPROT_KERNEL || route.is_ours() || !route.moved(link.index, link.index);
  });
  // A gateway has to be reachable before a route through it is accepted.
  std::ranges::stable_partition(state.routes,
                                [](const Route& route) { return route.link != 0 && !route.gateway; });
  return state;
}

void LinkState::add_to(Routing& routing, int from, const Link& to) const {
  routing.set_up(to);
  const std::vector<Address> present = routing.addresses();
  for (Address address : addresses) {
    address.link = to.index;
    // It will become a secondary address, which Linux would delete along with the primary.
    const auto is_primary = [&](const Address& other) {
      return other.link == to.index && other.subnet != address.subnet &&
             other.subnet.network() == address.subnet.network();
    };
    if (std::ranges::any_of(present, is_primary))
      ensure_sysctl(link_sysctl(Family::v4, to.name, "promote_secondaries"), 1);
    routing.add(address);
  }
  for (const Route& route : routes) routing.add(route.moved(from, to.index).value_or(route), route.link == 0);
}

bool is_floating(const Address& address, const Uplink& uplink) {
  const Subnet& subnet = address.subnet;
  return subnet.family() == Family::v4 && subnet.size() == 1 && subnet != uplink.address[Family::v4];
}

bool take_uplink(Routing& routing, const Uplink& uplink) {
  const auto link = routing.link(uplink.name);
  const auto bridge = routing.link(uplink.bridge);
  if (!link) fail("the uplink {} is gone", uplink.name);
  if (!bridge || bridge->mac != link->mac) fail("Open vSwitch has not made {} yet", uplink.bridge);

  if (!taken_nic(routing, *bridge)) routing.set_alias(*bridge, std::string(kAliasPrefix) + link->name);
  if (read_sysctl(ipv6_setting(*link, "disable_ipv6")) == 0) {
    ensure_sysctl(ipv6_setting(*bridge, "disable_ipv6"), 0);
    // The NIC has the same link-local address, and would answer the check for duplicates.
    ensure_sysctl(ipv6_setting(*bridge, "accept_dad"), 0);
    // With 1, a host that forwards ignores router advertisements.
    ensure_sysctl(ipv6_setting(*bridge, "accept_ra"),
                  read_sysctl(ipv6_setting(*link, "accept_ra")) == 0 ? 0 : 2);
  }
  routing.set_up(*link);
  LinkState state = LinkState::read(routing, *link);
  std::erase_if(state.addresses, [&](const Address& address) { return is_floating(address, uplink); });
  return move_state(routing, state, *link, *bridge);
}

void release_uplink(Routing& routing, const std::string& nic) {
  const auto link = routing.link(nic);
  const auto bridge = link ? taking_bridge(routing, *link) : std::nullopt;
  if (!bridge) return;
  if (link->master != 0) fail("{} is still a port of a datapath; remove it from {} first", nic, bridge->name);
  const LinkState state = LinkState::read(routing, *bridge);
  if (read_sysctl(ipv6_setting(*bridge, "disable_ipv6")) == 0)
    ensure_sysctl(ipv6_setting(*link, "disable_ipv6"), 0);
  if (move_state(routing, state, *bridge, *link)) log::info("gave {} its addresses and routes back", nic);
}

}  // namespace ovenbird::host
