#pragma once

#include "host/uplink.hpp"
#include "node/options.hpp"

// Which NIC and bridge the gateway uses, and what becomes of those that it used before. Every call blocks.
namespace ovenbird::node {

struct Gateway {
  network::GatewayMode mode = network::GatewayMode::routed;
  // Only name, bridge and bridging are set.
  host::Uplink uplink;
  // Why the mode is routed although another was asked for, or nothing.
  std::string fallback;
};

// Changes nothing. A link that cannot be the uplink is an Error.
Gateway choose_gateway(host::Routing& routing, const Options& options);

// The routed mode on that link.
Gateway fall_back(const std::string& link, const Options& options, const std::string& cause);

// While this file is there, the node runs in routed mode in the place of another, and may have pods.
std::string fallback_mark(const Options& options);

// Says so if the host's Open vSwitch would put the NIC back into its bridge before any agent runs.
std::string find_seizure_at_boot(const std::string& nic, const Options& options);

// What would break with the uplink in its bridge, or nothing.
std::string find_obstacle(host::Routing& routing, const host::Uplink& uplink, const Options& options);

// Whether an agent has put a NIC into the bridge.
bool holds_nic(host::Routing& routing, const Options& options, const host::Link& bridge);

// Takes the gateway off every bridge but `kept`. A NIC that was taken gets its addresses and routes back
// first.
void leave_bridges(host::Routing& routing, const Options& options, const std::string& kept);

// For an agent that ends: a NIC that still has its address must not be in the bridge.
void abandon_takeover(const Options& options, const host::Uplink& uplink);

}  // namespace ovenbird::node
