#pragma once

#include <span>
#include <vector>

#include "network/views.hpp"

namespace ovenbird::network {

using Slices = std::span<const EndpointSlice* const>;

// Where one port of a Service may send traffic in one family, as seen from this node. Both lists are sorted.
struct Backends {
  std::vector<SocketAddress> cluster;
  std::vector<SocketAddress> local;
};

Backends choose_backends(const Site& site, Slices slices, const ServicePort& port, Family family);

// Nothing, unless the family has so many endpoints for so many ports that reading them for each change would
// hold up the agent. Then copies with some of them, which differ from node to node.
std::vector<EndpointSlice> thin_out(const Site& site, Slices slices, Family family);

// Each node keeps other backends, and the same ones while the rest come and go.
void keep_subset(const Site& site, std::vector<SocketAddress>& backends, std::size_t count);

// How many ready endpoints the node has, in the family where it has most.
std::size_t count_local_endpoints(const Site& site, Slices slices);

}  // namespace ovenbird::network
