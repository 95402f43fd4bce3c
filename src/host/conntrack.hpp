#pragma once

#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "base/transport.hpp"

// These calls block.
namespace ovenbird::host {

// A tracked connection, before and after its NAT.
struct TrackedFlow {
  IpAddress from;
  SocketAddress sent_to;
  IpAddress seen_from;
  SocketAddress taken_to;

  auto operator<=>(const TrackedFlow&) const = default;
};

// What is left out, an unspecified address and the port 0 stand for any.
struct FlowPattern {
  TrackedFlow flow;
  std::optional<int> zone;
  std::optional<Protocol> protocol = Protocol::udp;

  auto operator<=>(const FlowPattern&) const = default;
};

// Removes flows from the host's own connection table.
void forget_udp_flows(FunctionRef<bool(const TrackedFlow&)> is_stale);

// Removes flows from Open vSwitch's table, by way of any bridge's management socket.
void forget_switched_flows(const std::string& socket_path, const FlowPattern& pattern);

}  // namespace ovenbird::host
