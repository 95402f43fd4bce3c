#pragma once

#include <set>
#include <string>

#include "base/ip.hpp"
#include "base/loop.hpp"

namespace ovenbird::node {

// The user-space datapath sends a tunnel's packets only into one of its own bridges, and has a routing table
// of its own to pick that. With no NIC in a bridge, these routes lead them to the routed mode's.
struct TunnelRoutes {
  std::set<IpAddress> peers;
  IpAddress next_hop;
  Mac next_hop_mac;

  bool operator==(const TunnelRoutes&) const = default;
};

// Leaves exactly these routes into that bridge. They last until ovs-vswitchd ends.
Task<> configure_tunnel_routes(Loop& loop, std::string ovs_run_dir, TunnelRoutes routes);

}  // namespace ovenbird::node
