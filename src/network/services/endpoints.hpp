#pragma once

#include <span>
#include <vector>

#include "network/api/views.hpp"

namespace ovenbird::network {

using Slices = std::span<const EndpointSlice* const>;

// Where one port of a Service may send traffic in one family, as seen from this node. Both lists are sorted.
struct Backends {
  std::vector<SocketAddress> cluster;
  std::vector<SocketAddress> local;
};

Backends choose_backends(const LocalNode& node, Slices slices, const ServicePort& port, Family family);

// Empty, unless there are too many endpoints and ports to read on each change. Then copies of the slices with
// a subset, which differs between nodes.
std::vector<EndpointSlice> thin_out(const LocalNode& node, Slices slices, Family family);

// Each node picks a different subset, which stays stable while other backends come and go.
void keep_subset(const LocalNode& node, std::vector<SocketAddress>& backends, std::size_t count);

// How many ready endpoints the node has, in the family where it has most.
std::size_t count_local_endpoints(const LocalNode& node, Slices slices);

}  // namespace ovenbird::network
