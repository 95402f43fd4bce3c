#pragma once

#include <optional>

#include "kube/store.hpp"
#include "network/entries.hpp"
#include "network/guard_views.hpp"
#include "network/views.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

std::string egress_owner(const std::string& name);

// The address set of an object's pods: this node's, and on a holder all of them.
ovsdb::RowId egress_pods(const std::string& name, Family family);

// The address that the object's status gives to this node, if it is on one of the node's networks.
std::optional<host::EgressAddress> egress_claim(const Site& site, const EgressIp& egress);

// Sends the pods' traffic to the nodes that hold an address, or drops it while there is none. With `held`,
// this node is one of those.
void add_egress_ip(const Site& site, const EgressIp& egress, const std::optional<host::EgressAddress>& held,
                   const kube::Store<Node>& nodes, ovsdb::Rows& rows);

}  // namespace ovenbird::network
