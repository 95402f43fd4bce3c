#pragma once

#include "host/uplink.hpp"
#include "node/options.hpp"

namespace ovenbird::node {

struct Setting {
  network::NodeConfig config;
  host::Uplink uplink;
  kube::Config kube;
  // Why the mode is routed although another was asked for, or nothing.
  std::string fallback;
};

// The host has changed under a choice that the agent made when it started, so it has to choose again. It is
// no Error, which would be retried.
struct StaleSetting : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Holds the options against each other and against the host, and changes nothing. What cannot work is an
// Error.
Setting preflight(const Options& options);

// Gives back what an agent with another setting has taken. It needs the lock on the run folder.
void leave_earlier_setting(const Options& options, const Setting& setting);

// The uplink as it is now, with the options applied. It must have an address in each family of the cluster.
host::Uplink read_uplink(host::Routing& routing, const host::Uplink& chosen, const Options& options);

bool has_address(const host::Uplink& uplink, const IpAddress& address);

// The one that was given, or else one that suits the link that the tunnels leave by.
int choose_mtu(host::Routing& routing, const Options& options, const host::Uplink& uplink,
               const IpAddress& encap_ip);

}  // namespace ovenbird::node
