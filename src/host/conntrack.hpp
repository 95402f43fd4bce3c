#pragma once

#include "base/function_ref.hpp"
#include "base/transport.hpp"

namespace ovenbird::host {

// Deletes the host's UDP flows for which `is_stale` holds. It is given where the flow was sent, and where NAT
// takes it. Blocks.
void forget_udp_flows(
    FunctionRef<bool(const SocketAddress& sent_to, const SocketAddress& taken_to)> is_stale);

}  // namespace ovenbird::host
