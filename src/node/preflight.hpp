#pragma once

#include "host/routing.hpp"
#include "host/uplink.hpp"
#include "node/options.hpp"

namespace ovenbird::node {

struct Setting {
  network::NodeConfig config;
  host::Uplink uplink;
  kube::Config kube;
};

// Holds the options against each other and against the host, and changes nothing. What cannot work is an
// Error.
Setting preflight(const Options& options);

// The uplink as it is now, with the options applied. It must have an address in each family of the cluster.
host::Uplink read_uplink(host::Routing& routing, const std::string& nic, const Options& options);

bool has_address(const host::Uplink& uplink, const IpAddress& address);

}  // namespace ovenbird::node
