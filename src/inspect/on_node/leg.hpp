#pragma once

#include "inspect/on_node/programmed.hpp"

namespace ovenbird::inspect {

// Follows a packet until it is delivered or dropped on this node, or leaves it. No packet is sent.
Leg follow_on_node(Programmed& programmed, const Arrival& arrival);

}  // namespace ovenbird::inspect
