#pragma once

#include "host/uplink.hpp"
#include "node/options.hpp"

// The host's side of the bridges that the agent makes for localnet networks.
namespace ovenbird::node {

using PhysicalNetworks = std::vector<network::PhysicalNetwork>;

// The configured ones, each with what keeps this host from sparing its NIC now. Blocks.
PhysicalNetworks read_physical_networks(host::Routing& routing, const host::Uplink& uplink,
                                        const Options& options);

// Whether a NIC has appeared, or the host has begun to use one. One that the host has stopped using does not
// count, since its address may be about to return.
bool are_stale(host::Routing& routing, const host::Uplink& uplink, const PhysicalNetworks& networks);

// Brings their NICs up, and keeps the host's own stack off them.
void configure_spare_nics(host::Routing& routing, const PhysicalNetworks& networks,
                          network::Datapath datapath);

// Gives back every NIC but those of `kept`. This does not wait for the API server, which the host may reach
// through one of them. Blocks.
void release_spare_nics(const Options& options, const PhysicalNetworks& kept);

}  // namespace ovenbird::node
