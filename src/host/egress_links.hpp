#pragma once

#include <set>

#include "base/ip.hpp"

namespace ovenbird::host {

class Routing;

// With a link's index added, the packet mark and the routing table that send a packet out of that link.
inline constexpr std::uint32_t kEgressLinkMark = 0x00400000;

struct EgressAddress {
  IpAddress address;
  // The index of the link whose network it is on, or 0 for the uplink.
  int link = 0;

  bool is_on_uplink() const { return link == 0; }
  std::uint32_t mark() const { return kEgressLinkMark + link; }
  auto operator<=>(const EgressAddress&) const = default;
};

// Gives the host's other links their egress IPs and routing tables, and takes away those of earlier ones.
void configure_egress_links(Routing& routing, const std::set<EgressAddress>& held);

}  // namespace ovenbird::host
