#pragma once

#include "network/model/local_node.hpp"
#include "network/model/matches.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// Of the routers' policies.
enum RoutingPriority : std::int64_t {
  kNoTransitPriority = 90,
  kEgressPriority = 100,
  kNotEgressPriority = 102,
  kReportPriority = 103,
  kToHostPriority = 1004,
};

// Of the ACLs that every zone has. No policy overrules them.
inline constexpr std::int64_t kZonePriority = 20'000;

// Packet marks within Open vSwitch: a reply of a pod's, and what has to leave under an egress IP. Neither
// may be on a packet for another node, because user space then finds no route for the tunnel.
inline constexpr int kReplyMark = 42;
inline constexpr int kEgressMark = 1009;

// The switches and routers of this node's zone, and the ways between them.
void add_zone_rows(const LocalNode& node, ovsdb::Rows& rows);

struct Patch {
  ovsdb::Row& router_port;
  ovsdb::Row& switch_port;
};

// Joins a router to a switch. The two ports are named rto<letter>-<name> and <letter>tor-<name>.
Patch connect_router(ovsdb::Rows& rows, const ovsdb::RowId& router, const ovsdb::RowId& to_switch,
                     const std::string& letter, const std::string& name,
                     const std::vector<Subnet>& addresses);
// With the port of the network's router on this node.
void add_transit_switch(const LocalNode& node, const Network& network, const std::vector<Subnet>& addresses,
                        ovsdb::Rows& rows);
// A port that is in another node's zone.
ovsdb::Row& add_remote_port(ovsdb::Rows& rows, const ovsdb::RowId& on_switch, const std::string& name,
                            const Mac& mac, const std::vector<Subnet>& addresses, const std::string& chassis,
                            int tunnel_key);

std::string management_port_name(const std::string& node_name);
std::string localnet_port_name(const std::string& node_name, const std::string& bridge);
std::string transit_port_name(const std::string& node_name);
// The end, in the gateway bridge, of the patch that ovn-controller makes to br-int.
std::string patch_port_name(const std::string& node_name, const std::string& bridge);

// "MAC IP...", as a switch port's `addresses` has them.
std::string port_addresses(const Mac& mac, const std::vector<Subnet>& addresses);

ovsdb::Row& add_route(ovsdb::Rows& rows, const ovsdb::RowId& router, const Subnet& prefix,
                      const std::string& next_hop);

ovsdb::RowId gateway_router_id(const LocalNode& node);

ovsdb::Row& add_routing_policy(ovsdb::Rows& rows, const ovsdb::RowId& router, RoutingPriority priority,
                               const std::string& match, const char* action);

// Drops what the node's pods send and the match selects. `reason` is for `ovenbird flows`.
ovsdb::Row& add_drop(const Network& network, ovsdb::Rows& rows, const std::string& name, const char* reason,
                     std::string match);

}  // namespace ovenbird::network
