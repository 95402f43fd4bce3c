#pragma once

#include "node/options.hpp"

namespace ovenbird::node {

// Gives each uplink its addresses and routes back. Open vSwitch must have let go of it.
void release_uplinks();

enum class SwitchOwner { chart, host };

// Undoes what agents have done to this host. The chart's Open vSwitch must have ended, and the host's must
// run. A run that is cut short can be repeated.
void clean_host(const Options& options, SwitchOwner owner);

}  // namespace ovenbird::node
