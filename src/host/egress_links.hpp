#pragma once

#include <set>

#include "host/routing.hpp"

namespace ovenbird::host {

struct EgressAddress {
  IpAddress address;
  // The index of the link whose network it is on, or 0 where the gateway router has it on the uplink.
  int link = 0;

  bool is_on_uplink() const { return link == 0; }
  std::uint32_t mark() const { return kEgressLinkMark + link; }
  auto operator<=>(const EgressAddress&) const = default;
};

// Gives the host's links their egress IPs and routing tables, and takes away those of earlier ones.
void configure_egress_links(Routing& routing, const std::set<EgressAddress>& held);

}  // namespace ovenbird::host
