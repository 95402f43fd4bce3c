#pragma once

#include "network/api/pod_interface.hpp"

// A secondary interface inside its pod.
namespace ovenbird::network {

// The interface must have its grant. Nothing on it takes the cluster's own ranges away from the primary one.
host::PodLink secondary_link(const LocalNode& node, const PodInterface& interface, std::string veth);

// Where the link takes the pod's default route, the primary one gives its own up.
void yield_default_routes(host::PodLink& primary, const host::PodLink& secondary);

}  // namespace ovenbird::network
