#pragma once

#include "host/pod_link.hpp"
#include "network/entries.hpp"
#include "network/sandbox.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// The key under which a pod owns its rows, in every database.
std::string pod_owner(const kube::Key& pod);
std::string pod_port_name(const kube::Key& pod);

void add_pod_port(const Site& site, const kube::Key& key, const Lease& lease, ovsdb::Rows& rows);

void drop_new_connections(const kube::Key& pod, ovsdb::Rows& rows);

// What each of a pod's host ports costs, in flows.
std::size_t host_port_flows(const Site& site);
void add_host_ports(const Site& site, const kube::Key& pod, std::span<const HostPort> ports,
                    const Lease& lease, ovsdb::Rows& rows, HostNeeds& host);

// The default route, and the cluster's own ranges, which must stay on this interface if another plugin moves
// it.
std::vector<host::PodLink::Path> pod_routes(const Site& site, const PodAddresses& pod);

host::PodLink pod_link(const Site& site, const Sandbox& sandbox);

}  // namespace ovenbird::network
