#pragma once

#include <string>
#include <vector>

#include "base/ip.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::network {

// A range of pod addresses, and the length of the piece that each node gets.
struct ClusterSubnet {
  Subnet range;
  int node_length = 0;

  // From 10.244.0.0/16/24. Without the last part, a node gets a /24 or a /64.
  static ClusterSubnet from(std::string_view text);
  Family family() const { return range.family(); }
  std::string str() const {
    return node_length == 0 ? range.str() : fmt::format("{}/{}", range, node_length);
  }

  bool operator==(const ClusterSubnet&) const = default;
};

inline constexpr const char* kDefaultNetwork = "default";

// GENEVE has 15 bits for a port's key. A node's id is its port's key on a transit switch.
inline constexpr int kLargestTunnelKey = 32767;
// OVN keeps 65,535 tunnel keys for switches that span zones.
inline constexpr int kLastNetworkId = 65'000;

// The name of one of a network's rows. Only the default network's have no prefix.
std::string row_name(std::string_view network, std::string_view name);

// A network that pods attach to.
struct Network {
  explicit Network(std::vector<ClusterSubnet> subnets = {}, std::string name = kDefaultNetwork, int id = 0);

  std::string name;  // Its key in annotations.
  int id;
  std::vector<ClusterSubnet> subnets;

  // The owner of its switches and routers, and those of its rows that other owners add to.
  std::string owner;
  ovsdb::RowId node_switch, transit_switch, cluster_router, switch_load_balancers, router_load_balancers;
  PerFamily<ovsdb::RowId> node_addresses;

  std::string row_name(std::string_view base) const { return network::row_name(name, base); }
  // The address sets of all nodes' own addresses, and of everything beyond the pods and OVN's own ranges.
  std::string node_set_name(Family family) const;
  std::string outside_set_name(Family family) const;
  // The tunnel key of its transit switch, which all nodes must agree on.
  int transit_key() const { return kFirstTransitKey + id; }
  // Those of a secondary network's switch and router on one node. They tell which network has dropped a
  // packet.
  int switch_key() const { return kFirstLocalKey + 2 * id; }
  int router_key() const { return switch_key() + 1; }
  // The id of the network that has such a key, or 0.
  static int id_for_key(std::int64_t key) {
    if (key >= kFirstTransitKey) return static_cast<int>(key - kFirstTransitKey);
    return key >= kFirstLocalKey ? static_cast<int>((key - kFirstLocalKey) / 2) : 0;
  }

  static constexpr int kFirstTransitKey = 16'711'683;
  static constexpr int kFirstLocalKey = 16'000'000;

  std::vector<Subnet> ranges(Family family) const;
};

// The names that those rows' UUIDs derive from. A node may be called "join", so its switch has a fixed one.
inline constexpr const char* kNodeSwitch = "node switch";
inline constexpr const char* kTransitSwitch = "transit_switch";
inline constexpr const char* kClusterRouter = "ovn_cluster_router";
inline constexpr const char* kSwitchLoadBalancers = "clusterSwitchLBGroup";
inline constexpr const char* kRouterLoadBalancers = "clusterRouterLBGroup";

}  // namespace ovenbird::network
