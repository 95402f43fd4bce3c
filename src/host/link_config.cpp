#include "host/link_config.hpp"

#include <linux/if_addr.h>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "host/takeover.hpp"

namespace ovenbird::host {
namespace {

void configure_addresses(Routing& routing, const Link& link, const LinkConfig& config) {
  std::vector<Subnet> missing = config.addresses;
  for (const Address& address : routing.addresses()) {
    if (address.link != link.index) continue;
    if (std::erase(missing, address.subnet) != 0 || !address.is_ours()) continue;
    for (const Neighbor& neighbor : routing.permanent_neighbors()) {
      if (neighbor.link == link.index && address.subnet.contains(neighbor.address)) routing.remove(neighbor);
    }
    routing.remove(address);
  }
  for (const Subnet& subnet : missing) {
    // IPv4 picks the address in the gateway's subnet anyway. IPv6 has to be told which one to avoid.
    const bool avoid = config.addresses_are_private && subnet.family() == Family::v6;
    routing.add(Address{
        .link = link.index, .subnet = subnet, .flags = avoid ? IFA_F_DEPRECATED : 0U, .metric = kOurMetric});
  }
}

void configure_routes(Routing& routing, const Link& link, const LinkConfig& config) {
  std::vector<Route> missing;
  for (const LinkConfig::Path& path : config.routes) {
    Route& route = missing.emplace_back(Route{.destination = path.destination,
                                              .link = link.index,
                                              .gateway = path.gateway,
                                              .source = path.source,
                                              .metric = kOurMetric});
    if (config.route_mtu != 0) route.set_mtu(config.route_mtu);
  }
  for (const Route& route : routing.routes()) {
    if (route.link == link.index && route.protocol == kOurProtocol && std::erase(missing, route) == 0) {
      routing.remove(route);
    }
  }
  for (const Route& route : missing) routing.add(route);
}

}  // namespace

void configure(Routing& routing, const LinkConfig& config) {
  const auto link = routing.link(config.name);
  if (!link) fail("Open vSwitch has not made {} yet", config.name);
  // A bridge that holds a NIC's addresses stays down, as the sign that its routes have to be restored.
  if (!taken_nic(routing, *link)) routing.set_up(*link);
  configure_addresses(routing, *link, config);
  const std::vector<Neighbor> neighbors = routing.permanent_neighbors();
  for (const auto& [address, mac] : config.neighbors) {
    if (const Neighbor wanted{link->index, address, mac}; !contains(neighbors, wanted)) routing.add(wanted);
  }
  configure_routes(routing, *link, config);
}

}  // namespace ovenbird::host
