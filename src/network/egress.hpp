#pragma once

#include <optional>

#include "kube/store.hpp"
#include "network/entries.hpp"
#include "network/subject.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

std::string egress_owner(const std::string& name);

// Puts a pod into its object's address set of one family. False for a pod that is nothing to this node: one
// that is elsewhere, of an object that has no address here.
bool add_selected_pod(const Site& site, const EgressIp& egress, const Subject& pod, Family family,
                      ovsdb::Rows& rows, HostEgress& host);

// The address that the object's status gives to this node, if it is on one of the node's networks.
std::optional<host::EgressAddress> egress_claim(const Site& site, const EgressIp& egress);

// For a pod of this node whose object's rows the database refuses.
void bar_from_outside(const Subject& pod, Family family, ovsdb::Rows& rows);

// Sends the pods' traffic to the nodes that hold an address, or drops it while there is none. With `held`,
// this node is one of those.
void add_egress_ip(const Site& site, const EgressIp& egress, const std::optional<host::EgressAddress>& held,
                   const kube::Store<Node>& nodes, ovsdb::Rows& rows);

}  // namespace ovenbird::network
