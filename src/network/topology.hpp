#pragma once

#include "network/matches.hpp"
#include "network/site.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

inline constexpr const char* kTopologyOwner = "zone";

// The rows of the zone's skeleton that other owners add to.
struct Anchors {
  Anchors();

  ovsdb::RowId node_switch;
  ovsdb::RowId transit_switch;
  ovsdb::RowId cluster_router;
  ovsdb::RowId switch_load_balancers;
  ovsdb::RowId router_load_balancers;
  // Address sets of every node's own addresses.
  PerFamily<ovsdb::RowId> node_addresses;
};

const Anchors& anchors();

// Of the routers' policies.
enum RoutingPriority : std::int64_t {
  kNoTransitPriority = 90,
  kEgressPriority = 100,
  kNotEgressPriority = 102,
  kToHostPriority = 1004,
};

// Packet marks within Open vSwitch: a reply of a pod's, and what has to leave under an egress IP. Neither
// may be on a packet for another node, because user space then finds no route for the tunnel.
inline constexpr int kReplyMark = 42;
inline constexpr int kEgressMark = 1009;

// The switches and routers of this node's zone, and the ways between them.
ovsdb::Rows topology_rows(const Site& site);

std::string management_port_name(const std::string& node_name);
std::string localnet_port_name(const std::string& node_name, const std::string& bridge);
std::string transit_port_name(const std::string& node_name);

// "MAC IP...", as a switch port's `addresses` has them.
std::string port_addresses(const Mac& mac, const std::vector<Subnet>& addresses);

ovsdb::Row& add_route(ovsdb::Rows& rows, const ovsdb::RowId& router, const Subnet& prefix,
                      const std::string& next_hop);

ovsdb::RowId gateway_router_id(const Site& site);

// The name of the address set of everything beyond the pods and OVN's own ranges.
std::string outside_set_name(Family family);

ovsdb::Row& add_routing_policy(ovsdb::Rows& rows, const ovsdb::RowId& router, RoutingPriority priority,
                               const std::string& match, const char* action);

// Drops what the node's pods send and the match selects.
ovsdb::Row& add_drop(ovsdb::Rows& rows, const std::string& name, std::string match);

}  // namespace ovenbird::network
