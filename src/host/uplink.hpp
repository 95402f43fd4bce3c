#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ip.hpp"

namespace ovenbird::host {

class Routing;

// The host's way to the outside, wherever between the NIC and its bridge the addresses now are.
struct Uplink {
  std::string name;
  std::string bridge;
  Mac mac;
  int mtu = 0;
  PerFamily<std::optional<Subnet>> address;
  PerFamily<std::optional<IpAddress>> next_hop;
  // Every address at which the host can be reached, on any link, but for our own. Sorted.
  std::vector<Subnet> host_addresses;
  // The networks of its other links, each with that link's index.
  std::map<Subnet, int> other_networks;

  bool operator==(const Uplink&) const = default;
};

// "br" and the NIC's name, cut to the length that Linux allows.
std::string bridge_name(const std::string& nic);

// The NIC's name, from its own or its bridge's; without either, the one with the default route. With a VLAN
// id other than 0, the VLAN device on top of that NIC. A NIC that cannot be an uplink is an Error.
std::string choose_uplink(Routing& routing, const std::string& name, int vlan);

// Of several addresses in a family, one in `preferred` is taken.
Uplink inspect_uplink(Routing& routing, const std::string& nic, const std::vector<IpAddress>& preferred);

// Moves the NIC's addresses and routes to its bridge. Each is added before it is removed, so a run that is
// cut short loses nothing, and the next one finishes it. True when it moved something.
bool take_uplink(Routing& routing, const std::string& nic);

// The NICs that have a bridge of their name and MAC address.
std::vector<std::string> bridged_uplinks(Routing& routing);

// The way back, for one of those. Open vSwitch must have let go of it. True when it moved something.
bool release_uplink(Routing& routing, const std::string& nic);

}  // namespace ovenbird::host
