#pragma once

#include <string>
#include <vector>

#include "base/symbol.hpp"
#include "host/uplink.hpp"
#include "network/model/config.hpp"

namespace ovenbird::network {

inline constexpr const char* kManagementPort = "ovn-k8s-mp0";
inline constexpr const char* kPhysicalNetwork = "physnet";
// The integration bridge of an OVNChassis on this node.
inline constexpr const char* kGuestBridge = "br-guest";

// What the cluster manager gives a node.
struct NodeAllocation {
  int id = 0;
  std::vector<Subnet> subnets;
  std::vector<Subnet> transit_addresses;

  // The node's port on the transit switch: as annotated, or else by its id.
  Subnet transit_address(const AddressPlan& plan, Family family) const {
    const Subnet* annotated = first_of(transit_addresses, family);
    return annotated != nullptr ? *annotated : plan.transit[family].at(id);
  }
  bool operator==(const NodeAllocation&) const = default;
};

// The node whose zone is being built. It has a subnet and an uplink address in each of the plan's families.
struct LocalNode {
  const NodeConfig* config;
  NodeAllocation allocation;
  Symbol topology_zone;
  host::Uplink uplink;
  std::string chassis;
  // Where ClusterIPs come from. None overlaps another.
  std::vector<Subnet> service_ranges;

  const AddressPlan& plan() const { return config->plan; }
  const Network& network() const { return plan().pod_network; }
  const std::string& name() const { return config->name; }
  // What the names of its switch, its ports and its gateway router are made from.
  std::string row_name() const { return network().row_name(name()); }
  bool is_shared_gateway() const { return config->gateway_mode == GatewayMode::shared; }
  bool is_routed() const { return config->gateway_mode == GatewayMode::routed; }
  // The user-space datapath then sends and receives its tunnels' packets through the gateway bridge.
  bool host_forwards_tunnels() const { return is_routed() && config->datapath == Datapath::userspace; }

  const Subnet& subnet(Family family) const { return *first_of(allocation.subnets, family); }
  Subnet router_address(Family family) const { return subnet(family).at(kRouterOffset); }
  Subnet management_address(Family family) const { return subnet(family).at(kManagementOffset); }
  Subnet join_address(Family family) const { return plan().join[family].at(allocation.id); }
  // Unless the mode is routed, the gateway router shares it with the host.
  IpAddress node_address(Family family) const { return uplink.address[family]->address; }

  std::vector<IpAddress> host_addresses(Family family) const {
    std::vector<IpAddress> found = transformed(of_family(uplink.host_addresses, family), &Subnet::address);
    sort_unique(found);
    return found;
  }

  // What `address_in` gives for each family of the plan.
  template <class F>
  std::vector<Subnet> per_family(F address_in) const {
    return transformed(plan().families(), address_in);
  }

  bool operator==(const LocalNode&) const = default;
};

// A port's MAC address follows from its IPv4 address, if it has one.
inline Mac mac_for(const std::vector<Subnet>& addresses) {
  const Subnet* v4 = first_of(addresses, Family::v4);
  return Mac::for_address((v4 != nullptr ? *v4 : addresses.front()).address);
}

// fe80::/64, with the modified EUI-64 of RFC 4291.
inline IpAddress link_local(const Mac& mac) {
  const auto& own = mac.bytes;
  const std::array<std::uint8_t, 16> bytes = {
      0xfe,   0x80,   0,    0,    0,      0,      0,     0, static_cast<std::uint8_t>(own[0] ^ 2),
      own[1], own[2], 0xff, 0xfe, own[3], own[4], own[5]};
  return *IpAddress::from_bytes(bytes);
}

// In routed mode: of the gateway router's or the host's end of the link between the two.
inline Mac routed_mac(const AddressPlan& plan, Masquerade end) {
  return Mac::for_address(plan.address(end, Family::v4));
}

}  // namespace ovenbird::network
