#pragma once

#include "inspect/trace.hpp"

namespace ovenbird::inspect {

// Adds what the cluster's objects say of a trace's end: the agents know where a packet stops, but not what
// its owner meant. What the user may not read is left out.
void advise(Session& session, const TraceStart& start, Trace& trace);

}  // namespace ovenbird::inspect
