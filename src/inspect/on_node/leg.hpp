#pragma once

#include "inspect/on_node/node_databases.hpp"

namespace ovenbird::inspect {

// Follows a packet until it is delivered or dropped on this node, or leaves it. No packet is sent.
Leg follow_on_node(NodeDatabases& databases, const Arrival& arrival);

}  // namespace ovenbird::inspect
