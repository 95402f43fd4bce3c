#pragma once

#include "network/site.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// The rows of the zone's skeleton that other owners add to.
struct Anchors {
  Anchors();

  ovsdb::RowId node_switch;
  ovsdb::RowId transit_switch;
  ovsdb::RowId cluster_router;
  ovsdb::RowId switch_load_balancers;
  ovsdb::RowId router_load_balancers;
};

const Anchors& anchors();

// The switches and routers of this node's zone, and the ways between them.
ovsdb::Rows topology_rows(const Site& site);

std::string management_port_name(const std::string& node_name);
std::string localnet_port_name(const std::string& node_name, const std::string& bridge);
std::string transit_port_name(const std::string& node_name);

// "MAC IP...", as a switch port's `addresses` has them.
std::string port_addresses(const Mac& mac, const std::vector<Subnet>& addresses);

// "ip4" or "ip6", as OVN's matches spell it.
constexpr const char* ovn_ip(Family family) { return by_family(family, "ip4", "ip6"); }

ovsdb::Row& add_route(ovsdb::Rows& rows, const ovsdb::RowId& router, const Subnet& prefix,
                      const std::string& next_hop);

// Drops what the node's pods send and the match selects.
ovsdb::Row& add_drop(ovsdb::Rows& rows, const std::string& name, std::string match);

}  // namespace ovenbird::network
