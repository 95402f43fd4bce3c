#pragma once

#include "kube/leader.hpp"
#include "network/model/config.hpp"

namespace ovenbird::cluster {

struct Options : kube::LeaderOptions {
  network::AddressPlan plan;
  network::ProbeConfig probes;
  // In the Lease's namespace.
  std::string scaled_deployment;
};

// Runs the cluster manager until SIGTERM.
void run(const Options& options);

// For an uninstall. It waits until no cluster manager leads, which would put the finalizers back.
void release_networks(const kube::LeaderOptions& options);

}  // namespace ovenbird::cluster
