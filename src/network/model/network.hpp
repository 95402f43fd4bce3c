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
};

inline constexpr const char* kDefaultNetwork = "default";

// The name of one of a network's rows. Only the default network's have no prefix.
std::string row_name(std::string_view network, std::string_view name);

// A network that pods attach to.
struct Network {
  // In layer3, each node has a subnet and a switch of its own, and routers join them.
  enum class Topology { layer3 };

  explicit Network(std::vector<ClusterSubnet> subnets = {}, std::string name = kDefaultNetwork, int id = 0);

  std::string name;  // Its key in annotations.
  int id;
  Topology topology = Topology::layer3;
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
  int transit_key() const { return 16'711'683 + id; }

  std::vector<Subnet> ranges(Family family) const;
};

// The names that those rows' UUIDs derive from. A node may be called "join", so its switch has a fixed one.
inline constexpr const char* kNodeSwitch = "node switch";
inline constexpr const char* kTransitSwitch = "transit_switch";
inline constexpr const char* kClusterRouter = "ovn_cluster_router";
inline constexpr const char* kSwitchLoadBalancers = "clusterSwitchLBGroup";
inline constexpr const char* kRouterLoadBalancers = "clusterRouterLBGroup";

}  // namespace ovenbird::network
