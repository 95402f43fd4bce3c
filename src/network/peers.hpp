#pragma once

#include "network/entries.hpp"
#include "network/views.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// Where to tunnel to for another node. Null while that node is not set up, or clashes with this one.
const IpAddress* tunnel_endpoint(const Site& site, const Node& peer);

// For a peer that has a tunnel endpoint.
void add_peer(const Site& site, const Node& peer, ovsdb::Rows& northbound, ovsdb::Rows& southbound);

// For any peer. What goes to a node's own address never takes an egress IP.
void add_peer_addresses(const Site& site, const Node& peer, ovsdb::Rows& northbound, HostNeeds& host);

}  // namespace ovenbird::network
