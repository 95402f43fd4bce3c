#include "network/host_links.hpp"

namespace ovenbird::network {

std::vector<host::LinkConfig> host_links(const Site& site) {
  const AddressPlan& plan = site.plan();
  host::LinkConfig management{.name = kManagementPort};
  host::LinkConfig bridge{
      .name = site.uplink.bridge, .addresses_are_private = true, .route_mtu = site.config->mtu};

  for (const Family family : plan.families()) {
    const Subnet own = site.management_address(family);
    const IpAddress router = site.router_address(family).address;
    management.addresses.push_back(own);
    for (const ClusterSubnet& pods : plan.cluster_subnets) {
      if (pods.family() == family) management.routes.push_back({pods.range, router, own.address});
    }
    if (!site.is_shared_gateway()) {
      management.routes.push_back(
          {Subnet::host(plan.address(Masquerade::local_traffic, family)), router, own.address});
    }

    // Nothing answers for the next hop. Where the uplink is in the bridge, its flows pick the packets out by
    // their IP addresses.
    const IpAddress next_hop = plan.address(Masquerade::next_hop, family);
    const IpAddress gateway_router = plan.address(Masquerade::router, family);
    for (const IpAddress& neighbor : {next_hop, gateway_router}) {
      bridge.neighbors[neighbor] =
          site.is_routed() ? routed_mac(plan, Masquerade::router) : Mac::for_address(neighbor);
    }
    const IpAddress host = plan.address(Masquerade::host, family);
    bridge.addresses.push_back({host, plan.masquerade[family].length});
    for (const Subnet& services : site.service_ranges) {
      if (services.family() == family) bridge.routes.push_back({services, next_hop, host});
    }
    // A UDP server that listens on every address answers from the source of its route.
    bridge.routes.push_back({Subnet::host(gateway_router), next_hop, site.node_address(family)});
  }
  return {std::move(management), std::move(bridge)};
}

}  // namespace ovenbird::network
