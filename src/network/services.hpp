#pragma once

#include "network/endpoints.hpp"
#include "network/entries.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// One Service, as this node carries it: load balancers in OVN, and entries on the host.
void add_service(const Site& site, const Service& service, Slices slices, ovsdb::Rows& rows, HostNeeds& host);

}  // namespace ovenbird::network
