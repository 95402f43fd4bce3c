#pragma once

#include "cni/protocol.hpp"
#include "host/pod_link.hpp"

namespace ovenbird::node {

// What ADD answers, in the request's version. An earlier plugin's result is kept, and added to.
json::object add_result(const cni::Request& request, const host::PodLink& link, const Mac& host_mac);

// For CHECK: drops the routes that a later plugin has taken out of the result. An address of ours that is
// missing from it is an Error.
void hold_against_result(const json::object& result, host::PodLink& link);

}  // namespace ovenbird::node
