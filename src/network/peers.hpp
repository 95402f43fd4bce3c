#pragma once

#include "network/views.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// Where to tunnel to for another node. Null while that node is not set up, or clashes with this one.
const IpAddress* tunnel_endpoint(const Site& site, const Node& peer);

// For a peer that has a tunnel endpoint.
void add_peer(const Site& site, const Node& peer, ovsdb::Rows& northbound, ovsdb::Rows& southbound);

}  // namespace ovenbird::network
