#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/uplink.hpp"

// Moving a NIC's addresses and routes to a bridge, and back.
namespace ovenbird::host {

// "br" and the NIC's name, cut to the length that Linux allows.
std::string bridge_name(const std::string& nic);

// The NIC that an agent has taken into this bridge, and the other way round.
std::optional<Link> taken_nic(Routing& routing, const Link& bridge);
std::optional<Link> taking_bridge(Routing& routing, const Link& nic);

// The host's addresses on one link, and its routes over that link.
struct LinkState {
  std::vector<Address> addresses;
  std::vector<Route> routes;

  static LinkState read(Routing& routing, const Link& link);
  // Gives them to another link than the one of the index `from`.
  void add_to(Routing& routing, int from, const Link& to) const;
};

// A floating address, as kube-vip and keepalived manage by the NIC's name. It works there, so it is not
// moved.
bool is_floating(const Address& address, const Uplink& uplink);

// Moves the NIC's addresses and routes to its bridge. Each is added before it is removed, so a run that is
// cut short loses nothing, and the next one finishes it. True when it moved something.
bool take_uplink(Routing& routing, const Uplink& uplink);

// The way back, for a NIC that was taken. Open vSwitch must have let go of it.
void release_uplink(Routing& routing, const std::string& nic);

}  // namespace ovenbird::host
