#pragma once

#include "host/link_config.hpp"
#include "host/nftables_table.hpp"
#include "network/model/host_needs.hpp"
#include "network/model/local_node.hpp"

// What the agent puts on the host.
namespace ovenbird::network {

using HostRoutes = decltype(host::Uplink::routes);

// OpenFlow port numbers in the gateway bridge. In routed mode it has no uplink.
struct BridgePorts {
  std::int64_t uplink = 0;
  std::int64_t patch = 0;

  bool operator==(const BridgePorts&) const = default;
};

// The gateway bridge's flows, in ovs-ofctl's syntax. With the uplink in it, the host and the gateway router
// share one MAC and one IP address there, and these tell which of the two a packet is for.
std::string bridge_flows(const LocalNode& node, const BridgePorts& ports, const HostRoutes& routes,
                         const HostConfig& host);

// The content of our nftables table. Frontends and pods add to its sets and maps, but never a rule.
host::NftContent nftables_table(const LocalNode& node, const HostConfig& host);

// Addresses and routes into OVN: pods through the management port, and Services through the bridge.
std::vector<host::LinkConfig> host_links(const LocalNode& node);

}  // namespace ovenbird::network
