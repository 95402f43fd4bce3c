#pragma once

#include <set>
#include <vector>

#include "network/peer_sets.hpp"

namespace ovenbird::network {

// The rows of a namespace's policies, for its pods on this node. A policy that selects none of them has none.
// Returns the peers whose address sets the rows name.
std::set<PeerQuery> add_policies(const Site& site, const std::vector<const NetworkPolicy*>& policies,
                                 const std::vector<Subject>& pods, const PeerSets& peers, ovsdb::Rows& rows);

// Cuts a pod off from everything but its node.
void add_quarantine(const kube::Key& pod, ovsdb::Rows& rows);

}  // namespace ovenbird::network
