#include "host/spare_nic.hpp"

#include <fmt/format.h>

#include "base/digest.hpp"

namespace ovenbird::host {

std::string spare_bridge_name(const std::string& nic) {
  return fmt::format("{}{:.8}", kSpareBridgePrefix, sha256_hex(nic));
}

std::string find_use_of_nic(Routing& routing, const std::string& nic, const Uplink& uplink) {
  const auto link = routing.link(nic);
  if (!link) return "this node has no interface " + nic;
  if (nic == uplink.name) return nic + " is the uplink";
  if (!link->is_ethernet || link->may_be_ovs_bridge()) return nic + " is not an Ethernet NIC";
  for (const Address& address : routing.addresses()) {
    if (address.link == link->index && address.is_hosts())
      return fmt::format("{} has the address {}", nic, address.subnet);
  }
  for (const Link& other : routing.links()) {
    if (other.index == link->master && other.name != "ovs-system")
      return fmt::format("{} is a port of {}", nic, other.name);
    // The parent of a veth is its peer, whose index may be of another namespace.
    if (other.parent == link->index && other.kind != "veth")
      return fmt::format("{} carries the interface {}", nic, other.name);
  }
  return {};
}

}  // namespace ovenbird::host
