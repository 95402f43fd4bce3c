#pragma once

#include "host/connection_table.hpp"
#include "network/flows/flow.hpp"
#include "node/flows/pod_finder.hpp"

namespace ovenbird::node {

// What OVN has let through, from the connections that it tracks in the pods' zones.
struct ConnectionScan {
  struct Counts {
    std::uint32_t all = 0;
    // Those that the earlier scan did not have.
    std::uint32_t fresh = 0;
  };

  std::map<network::Flow, Counts> flows;
  // Connections that were left out, because a pod has too many different ones.
  std::uint32_t omitted = 0;
  // A hash of each connection. Sorted.
  std::vector<std::uint64_t> seen;
};

// `earlier` is the `seen` of the last scan.
Task<ConnectionScan> scan_connections(AgentContext agent, PodFinder& pods,
                                      std::vector<std::uint64_t> earlier);

}  // namespace ovenbird::node
