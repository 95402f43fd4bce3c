#pragma once

#include <string>
#include <string_view>

#include "host/uplink.hpp"

// A NIC that the host does not use, and that leads to the physical network of localnet networks.
namespace ovenbird::host {

// Every bridge whose name starts so is one that an agent has made for such a NIC.
inline constexpr std::string_view kSpareBridgePrefix = "ovn-ph-";
std::string spare_bridge_name(const std::string& nic);

// Why the NIC must not be put into a bridge, or nothing.
std::string find_use_of_nic(Routing& routing, const std::string& nic, const Uplink& uplink);

}  // namespace ovenbird::host
