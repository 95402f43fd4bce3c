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

// How many ready endpoints the node has, in the family where it has most.
std::size_t count_local_endpoints(const Site& site, Slices slices);

}  // namespace ovenbird::network
