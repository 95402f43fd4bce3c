#include "network/secondary/secondary_link.hpp"

namespace ovenbird::network {
namespace {

// A localnet network's packets need no room for a tunnel's headers.
constexpr int kTunnelRoom = 100;
// Multus adds such a route itself, and fails if it finds one with the same metric.
constexpr std::uint32_t kDefaultRouteMetric = 100;

bool is_clusters_own(const LocalNode& node, const Subnet& destination) {
  std::vector<Subnet> own = node.service_ranges;
  append(own, node.network().ranges(destination.family()));
  return std::ranges::any_of(own, [&](const Subnet& range) { return range.contains(destination); });
}

}  // namespace

host::PodLink secondary_link(const LocalNode& node, const PodInterface& interface, std::string veth) {
  const InterfaceGrant& grant = interface.grant.value();
  const int usual_mtu =
      node.config->mtu + (grant.network.topology == NetworkTopology::localnet ? kTunnelRoom : 0);
  host::PodLink link{.host_name = std::move(veth),
                     .pod_name = interface.request.interface,
                     .mac = grant.assigned.mac,
                     .mtu = grant.mtu != 0 ? grant.mtu : usual_mtu,
                     .addresses = grant.assigned.addresses,
                     .software_checksums = node.config->datapath == Datapath::userspace};
  for (const Subnet& address : link.addresses) {
    link.source_routes.push_back({address.network(), IpAddress(address.family())});
    if (is_clusters_own(node, address.network())) link.unrouted.push_back(address);
  }
  append(link.source_routes, grant.routes);
  link.routes = filtered(grant.routes, [&](const host::PodLink::Path& route) {
    return route.destination.length > 0 && !is_clusters_own(node, route.destination);
  });

  const std::optional<std::vector<IpAddress>>& wanted = interface.request.default_route;
  for (const Family family : kFamilies) {
    const Subnet everything = Subnet::everything(family);
    const IpAddress* chosen = wanted ? first_of(wanted->empty() ? grant.gateways : *wanted, family) : nullptr;
    if (chosen != nullptr) link.routes.push_back({everything, *chosen, kDefaultRouteMetric});
    const IpAddress* gateway = chosen != nullptr ? chosen : first_of(grant.gateways, family);
    if (gateway != nullptr && !contains(grant.routes, everything, &host::PodLink::Path::destination))
      link.source_routes.push_back({everything, *gateway});
  }
  return link;
}

void yield_default_routes(host::PodLink& primary, const host::PodLink& secondary) {
  std::erase_if(primary.routes, [&](const host::PodLink::Path& route) {
    return route.destination.length == 0 &&
           contains(secondary.routes, route.destination, &host::PodLink::Path::destination);
  });
}

}  // namespace ovenbird::network
