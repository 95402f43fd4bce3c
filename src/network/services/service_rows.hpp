#pragma once

#include "network/model/host_needs.hpp"
#include "network/services/load_balancers.hpp"
#include "network/services/service_plan.hpp"

namespace ovenbird::network {

// Both add frontends to `host`, and return the addresses for OVN to balance.
std::vector<Vip> add_service(const LocalNode& node, const Service& service, const ServicePlan& plan,
                             ovsdb::Rows& rows, HostNeeds& host);
std::vector<Vip> add_host_ports(const LocalNode& node, std::span<const HostPort> ports,
                                const PodAddresses& pod, HostNeeds& host);

}  // namespace ovenbird::network
