#pragma once

#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// ovn-controller records a port's conntrack zone and its limit once Open vSwitch has confirmed a flush of
// that zone. If it learns of the limit in between, it misses the confirmation, and waits for that of its next
// change of flows. This causes such a change, where one of a pod's bound ports has no record. It gives up
// silently after a second.
Task<> await_conntrack_zones(Reconciler& reconciler, kube::Key pod, std::vector<std::string> ports);

}  // namespace ovenbird::node
