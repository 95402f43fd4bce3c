#pragma once

#include <string>
#include <vector>

#include "base/transport.hpp"
#include "network/model/local_node.hpp"
#include "network/services/udp_paths.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// Follows the address in a row's `vips`. ovn-northd copies a template's key into the logical flows, where
// this is a comment. ovn-controller cannot parse the key, and so makes none of its hairpin flows.
inline constexpr std::string_view kNoHairpin = " /* no hairpin */";

// One address that OVN balances.
struct Vip {
  enum class Place {
    node_switch,  // For pods.
    // For the host and the outside, which backends see under the router's address. In routed mode the
    // external switch balances these.
    gateway_router,
    gateway_router_keeping_source,
  };

  Place place;
  Protocol protocol;
  SocketAddress address;
  std::vector<SocketAddress> backends;
  // With no backends, clients get silence instead of a refusal.
  bool silent = false;
};

// Groups one owner's addresses into as few Load_Balancer rows as their options allow.
std::set<UdpPath> add_load_balancers(const LocalNode& node, const std::string& name,
                                     const std::vector<Vip>& vips, int affinity_seconds, ovsdb::Rows& rows);

}  // namespace ovenbird::network
