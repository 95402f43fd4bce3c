#pragma once

#include <vector>

#include "base/task.hpp"
#include "base/timestamp.hpp"
#include "cluster/egress_plan.hpp"

// A node that stalls looks like one that has died. Once an object's addresses have been taken from nodes that
// then turned out to be alive, its holders get longer to come back. The record is in the object's status, so
// that all managers go by the same one, and a restart loses nothing.
namespace ovenbird::cluster {

// How much longer than usual a holder of the object has to be silent.
Duration failover_delay(const network::EgressIp& object, const std::map<kube::Key, network::Node>& nodes,
                        FunctionRef<Reach(const network::Node&)> reach, Timestamp now);

// The object's record, without what is too old and with these nodes.
std::vector<network::EgressIp::Failover> record_failovers(const network::EgressIp& object,
                                                          const std::vector<const network::Node*>& failed,
                                                          Timestamp now);

}  // namespace ovenbird::cluster
