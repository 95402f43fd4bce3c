#pragma once

#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "base/transport.hpp"

// These calls block.
namespace ovenbird::host {

// A tracked connection, before and after its NAT. As a pattern, an address that is unspecified and a port
// that is 0 stand for any.
struct TrackedFlow {
  IpAddress from;
  SocketAddress sent_to;
  IpAddress seen_from;
  SocketAddress taken_to;

  auto operator<=>(const TrackedFlow&) const = default;
};

// Removes flows from the host's own connection table.
void forget_udp_flows(FunctionRef<bool(const TrackedFlow&)> is_stale);

// Removes the UDP flows that match from Open vSwitch's table, by way of any bridge's management socket.
// Without a zone, from all of them.
void forget_switched_udp_flows(const std::string& socket_path, const TrackedFlow& pattern,
                               std::optional<int> zone);

}  // namespace ovenbird::host
