#pragma once

#include "inspect/on_node/causes.hpp"

// The flows of an OVNChassis, in the words of Neutron's API.
namespace ovenbird::inspect {

// For a flow of an ACL.
bool is_refusal(const LogicalFlow& flow);

std::optional<Step> explain_neutron_step(const LogicalFlow& flow);

// For security groups, its objects are the port and then each group, all by id.
Drop explain_neutron_drop(NodeDatabases& databases, const Packet& packet, const DeadEnd& end);

}  // namespace ovenbird::inspect
