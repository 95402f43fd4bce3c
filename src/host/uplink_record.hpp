#pragma once

#include <string>

#include "host/uplink.hpp"

// A file with the addresses and routes that were moved from a NIC to its bridge, in case the bridge is
// deleted.
namespace ovenbird::host {

// Does nothing unless the bridge is up and has the uplink's addresses.
void record_uplink(Routing& routing, const Uplink& uplink, const std::string& path);

// Puts them back if the bridge has been deleted or taken down since. True when it did.
bool restore_uplink(Routing& routing, const std::string& path);

bool has_uplink_record(const std::string& path);

}  // namespace ovenbird::host
