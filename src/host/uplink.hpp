#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/routing.hpp"

namespace ovenbird::host {

// The gateway bridge of the routed mode, which has no NIC in it.
inline constexpr const char* kRoutedBridge = "ovenbird-gw";

// The host's link to the outside. Its addresses may be on the NIC or on the bridge.
struct Uplink {
  enum class Bridging {
    none,      // The NIC is in no bridge.
    by_agent,  // The agent puts it into the bridge, and moves its addresses there.
    by_host    // The host's network manager has put it into a bridge.
  };

  std::string name;
  std::string bridge;
  Bridging bridging = Bridging::by_agent;
  Mac mac;
  int mtu = 0;
  PerFamily<std::optional<Subnet>> address;
  PerFamily<std::optional<IpAddress>> next_hop;
  // Every address at which the host can be reached, on any link, but for our own. Sorted.
  std::vector<Subnet> host_addresses;
  // Those that mean something on this host alone, such as a node-local DNS cache's. Sorted.
  std::vector<IpAddress> local_addresses;
  // The networks that the host reaches without the bridge, each with its link's index.
  std::map<Subnet, int> other_networks;
  // With the NIC in a bridge: the host's routes, each with whether it leads where the gateway router would
  // send anyway, to the uplink's network or next hop.
  std::map<Subnet, bool> routes;

  bool is_bridged() const { return bridging != Bridging::none; }
  bool operator==(const Uplink&) const = default;
};

// Those of the main table, in the order of preference: IPv4 first, then by metric.
std::vector<Route> default_routes(Routing& routing);

// The link of that name; without one, the link with the first of `addresses` that is on a NIC, or else the
// one with the default route. A bridge that has taken a NIC stands for that NIC. With a VLAN id other than 0,
// it is the VLAN device on top of the link.
Link choose_uplink(Routing& routing, const std::string& name, const std::vector<IpAddress>& addresses,
                   int vlan);

// Fills in all but the name, the bridge and the attachment. Of several addresses in a family, one in
// `preferred` is taken.
Uplink inspect_uplink(Routing& routing, const Uplink& chosen, const std::vector<IpAddress>& preferred);

}  // namespace ovenbird::host
