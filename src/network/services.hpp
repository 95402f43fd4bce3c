#pragma once

#include "network/entries.hpp"
#include "network/service_plan.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// One Service, as this node carries it: load balancers in OVN, and entries on the host.
void add_service(const Site& site, const Service& service, const ServicePlan& plan, Slices slices,
                 ovsdb::Rows& rows, HostNeeds& host);

}  // namespace ovenbird::network
