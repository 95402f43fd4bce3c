#pragma once

#include "inspect/ends.hpp"

// The ends of a trace that does not stay on the default network.
namespace ovenbird::inspect {

// Gives each end that is a pod the interface that the packet takes, with its addresses. `network` is the
// user's choice.
void choose_interfaces(Session& session, const std::string& network, End& from, End& to);

// For a packet from a secondary port, whose addresses are in `start` already.
void start_at_port(Session& session, const End& from, const End& to, bool is_chosen, TraceStart& start);

}  // namespace ovenbird::inspect
