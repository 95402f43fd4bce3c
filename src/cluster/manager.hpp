#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/transport.hpp"
#include "kube/config.hpp"
#include "network/model/config.hpp"

namespace ovenbird::cluster {

struct Options {
  network::AddressPlan plan;
  network::ProbeConfig probes;
  kube::ConfigSource kube;
  std::string lease_namespace;  // That of the credentials when empty.
  std::chrono::seconds lease_duration{15};
  std::optional<SocketAddress> metrics_address;
  // In the Lease's namespace.
  std::string scaled_deployment;
};

// Runs the cluster manager until SIGTERM. Losing the Lease is an Error: the next start reads the Nodes
// afresh, and so never acts on what it knew before another leader wrote.
void run(const Options& options);

}  // namespace ovenbird::cluster
