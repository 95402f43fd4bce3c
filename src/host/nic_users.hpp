#pragma once

#include <string>

#include "host/uplink.hpp"

// What on the host is tied to a NIC by its name or index, and would break with that NIC in a bridge. Each
// function says what it has found as a clause that begins with the NIC's name, or gives nothing.
namespace ovenbird::host {

// A DHCP or SLAAC lease, or an address added to the NIC after the takeover. With `was_returned`, any
// secondary address counts.
std::string find_tied_address(Routing& routing, const Uplink& uplink, bool was_returned);

// A resolver, a VRRP daemon or a firewall rule. `host_root` is where the host's /run is below. Blocks.
std::string find_tied_program(Routing& routing, const Uplink& uplink, const std::string& host_root);

}  // namespace ovenbird::host
