#pragma once

#include "inspect/on_node/flow_text.hpp"
#include "inspect/on_node/node_databases.hpp"

namespace ovenbird::inspect {

// Follows the leg's packet from an interface through the flows that are installed, across patch ports, and
// returns the interface that it leaves by. Where there is none, the leg says what became of it.
//
// `fields` has the MAC addresses and whatever else it arrives with, and then what it leaves with.
Document cross_switch(NodeDatabases& databases, Document interface, Fields& fields,
                      const std::optional<IpAddress>& backend, Leg& leg);

}  // namespace ovenbird::inspect
