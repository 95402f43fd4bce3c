#include "host/spare_nic.hpp"

#include <fmt/format.h>
#include <linux/rtnetlink.h>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::host {
namespace {

// Until it has a lease, a DHCP client listens on a packet socket for IPv4.
bool has_dhcp_client(const Link& nic) {
  const std::string sockets = read_file("/proc/net/packet");
  return std::ranges::any_of(split(sockets, '\n'), [&](std::string_view line) {
    const std::vector<std::string_view> columns = split(line, ' ');
    return columns.size() > 4 && columns[3] == "0800" && columns[4] == std::to_string(nic.index);
  });
}

}  // namespace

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
  // As with BGP between link-local addresses.
  for (const Route& route : routing.routes()) {
    if ((route.link == link->index && route.protocol != RTPROT_KERNEL) || route.gateway_on(link->index))
      return fmt::format("{} has the route to {}", nic, route.destination);
  }
  if (has_dhcp_client(*link)) return "a DHCP client listens on " + nic;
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
