#pragma once

#include <vector>

#include "base/task.hpp"
#include "base/timestamp.hpp"
#include "cluster/egress_plan.hpp"

// A stalled node looks like a dead one. After failovers from nodes that proved to be alive, an object's nodes
// get longer to answer. The history is in its status, so all replicas share it and a restart loses nothing.
namespace ovenbird::cluster {

// How much longer than usual a holder of the object has to be silent.
Duration failover_delay(const network::EgressIp& object, const std::map<kube::Key, network::Node>& nodes,
                        FunctionRef<ProbeState(const network::Node&)> reach, Timestamp now);

// The object's record, without what is too old and with these nodes.
std::vector<network::EgressIp::Failover> record_failovers(const network::EgressIp& object,
                                                          const std::vector<const network::Node*>& failed,
                                                          Timestamp now);

}  // namespace ovenbird::cluster
