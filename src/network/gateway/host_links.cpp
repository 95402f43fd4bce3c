#include "network/gateway/host_rules.hpp"

namespace ovenbird::network {

std::vector<host::LinkConfig> host_links(const LocalNode& node) {
  const AddressPlan& plan = node.plan();
  host::LinkConfig management{.name = kManagementPort};
  host::LinkConfig bridge{
      .name = node.uplink.bridge, .addresses_are_private = true, .route_mtu = node.config->mtu};

  for (const Family family : plan.families()) {
    const Subnet own = node.management_address(family);
    const IpAddress router = node.router_address(family).address;
    management.addresses.push_back(own);
    for (const Subnet& pods : node.network().ranges(family))
      management.routes.push_back({pods, router, own.address});
    if (!node.is_shared_gateway()) {
      management.routes.push_back(
          {Subnet::host(plan.address(Masquerade::local_traffic, family)), router, own.address});
    }

    // Nothing answers for the next hop. Where the uplink is in the bridge, its flows pick the packets out by
    // their IP addresses.
    const IpAddress next_hop = plan.address(Masquerade::next_hop, family);
    const IpAddress gateway_router = plan.address(Masquerade::router, family);
    for (const IpAddress& neighbor : {next_hop, gateway_router}) {
      bridge.neighbors[neighbor] =
          node.is_routed() ? routed_mac(plan, Masquerade::router) : Mac::for_address(neighbor);
    }
    const IpAddress host = plan.address(Masquerade::host, family);
    bridge.addresses.push_back({host, plan.masquerade[family].length});
    for (const Subnet& services : of_family(node.service_ranges, family))
      bridge.routes.push_back({services, next_hop, host});
    // A UDP server that listens on every address answers from the source of its route.
    bridge.routes.push_back({Subnet::host(gateway_router), next_hop, node.node_address(family)});
  }
  return {std::move(management), std::move(bridge)};
}

}  // namespace ovenbird::network
