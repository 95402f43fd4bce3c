#pragma once

#include <vector>

#include "network/subject.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// What a pod may send to itself through a Service. OVN turns such a packet round ahead of the egress ACLs,
// and gives it a stand-in source that no ingress rule names. So both directions are worked out here, for the
// pod as its own peer. Pods with the same outcome share their rows.
void add_hairpin_rules(const Site& site, const Subject& pod,
                       const std::vector<const NetworkPolicy*>& policies, ovsdb::Rows& rows);

}  // namespace ovenbird::network
