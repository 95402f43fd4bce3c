#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/function_ref.hpp"
#include "base/transport.hpp"

namespace ovenbird::host {

// A tracked connection, before and after its NAT.
struct TrackedFlow {
  IpAddress from;
  SocketAddress sent_to;
  IpAddress seen_from;
  SocketAddress taken_to;

  auto operator<=>(const TrackedFlow&) const = default;
};

// An empty field, an unspecified address and port 0 match anything.
struct FlowPattern {
  TrackedFlow flow;
  std::optional<int> zone;
  std::optional<Protocol> protocol = Protocol::udp;

  auto operator<=>(const FlowPattern&) const = default;
};

// Removes flows from the host's own connection table. It blocks.
void flush_udp_conntrack(FunctionRef<bool(const TrackedFlow&)> is_stale);

// The OpenFlow message that removes flows from Open vSwitch's table.
std::string flush_message(const FlowPattern& pattern);

// Each pattern costs a walk through the whole table, so many for one destination become one wider pattern.
std::set<FlowPattern> fewer_patterns(std::set<FlowPattern> patterns);

// By zone, from Open vSwitch's answer to dpctl/ct-get-limits, which is a JSON string.
std::map<std::string_view, std::int64_t> read_zone_counts(std::string_view answer);

// The size that the kernel's table has once ensure_conntrack_size() has been called.
int conntrack_size();
// Raises it as kube-proxy would, and never lowers it. In a network namespace it cannot be set, and stays.
void ensure_conntrack_size();

}  // namespace ovenbird::host
