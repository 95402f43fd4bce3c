#pragma once

#include "host/uplink.hpp"
#include "node/options.hpp"

namespace ovenbird::node {

struct ResolvedConfig {
  network::NodeConfig config;
  host::Uplink uplink;
  kube::Config kube;
  // Why the mode is routed although another was asked for, or nothing.
  std::string fallback;
};

// The host has changed so that the ResolvedConfig no longer fits, and the agent has to start over. It is not
// an Error, which would be retried.
struct StaleConfig : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Checks the options against each other and the host, and changes nothing. What cannot work is an Error.
ResolvedConfig preflight(const Options& options);

// Releases NICs and bridges that an earlier configuration used. It needs the lock on the run folder.
void undo_earlier_config(const Options& options, const ResolvedConfig& resolved);

// The uplink as it is now, with the options applied. It must have an address in each family of the cluster.
host::Uplink read_uplink(host::Routing& routing, const host::Uplink& chosen, const Options& options);

bool has_address(const host::Uplink& uplink, const IpAddress& address);

// The one that was given, or else one that suits the link that the tunnels leave by.
int choose_mtu(host::Routing& routing, const Options& options, const host::Uplink& uplink,
               const IpAddress& encap_ip);

}  // namespace ovenbird::node
