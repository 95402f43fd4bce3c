#pragma once

#include <span>
#include <string>

#include "network/entries.hpp"
#include "network/site.hpp"

namespace ovenbird::network {

// OpenFlow port numbers in the gateway bridge. In routed mode it has no uplink.
struct BridgePorts {
  std::int64_t uplink = 0;
  std::int64_t patch = 0;

  bool operator==(const BridgePorts&) const = default;
};

// The gateway bridge's flows, in ovs-ofctl's syntax. With the uplink in it, the host and the gateway router
// share one MAC and one IP address there, and these tell which of the two a packet is for.
std::string bridge_flows(const Site& site, const BridgePorts& ports, std::span<const Entry* const> entries,
                         const HostEgress& egress);

}  // namespace ovenbird::network
