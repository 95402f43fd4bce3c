#pragma once

#include <set>
#include <vector>

#include "network/acls.hpp"
#include "network/peer_sets.hpp"
#include "network/site.hpp"

namespace ovenbird::network {

// A policy, with those of the node's pods that it selects.
struct LocalPolicy {
  const NetworkPolicy* policy;
  std::vector<const Subject*> pods;
  // Rules with so many peers that the namespace's policies share one ACL for equal ones.
  std::set<const PolicyRule*> shared_rules;
};

// The rows of a namespace's policies, each of which selects some pod here. Returns the peers whose address
// sets the rows name.
std::set<PeerQuery> add_policies(const Site& site, const std::vector<LocalPolicy>& policies,
                                 const PeerSets& peers, ovsdb::Rows& rows);

// Isolates the policies' pods as the policies would, and allows nothing. It takes two groups however many
// they are.
void add_isolation(std::string_view kind, const std::vector<LocalPolicy>& policies, ovsdb::Rows& rows);

// Cuts a pod off from everything but its node.
void add_quarantine(const kube::Key& pod, ovsdb::Rows& rows);

}  // namespace ovenbird::network
