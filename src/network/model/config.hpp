#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "network/model/limits.hpp"
#include "network/model/network.hpp"

namespace ovenbird::network {

// Offsets in a node's subnet.
inline constexpr int kRouterOffset = 1;
inline constexpr int kManagementOffset = 2;
inline constexpr int kFirstPodOffset = 3;
inline constexpr std::uint64_t kSmallestNodeSubnet = 8;

// Id 1 would give a node the cluster router's join address.
inline constexpr int kFirstNodeId = 2;

// Addresses that never leave a node. The values are offsets in the masquerade subnet.
enum class Masquerade { router = 1, host = 2, local_traffic = 3, next_hop = 4, hairpin = 5, forwarded = 6 };

// The address ranges that the cluster manager and every node must agree on.
struct AddressPlan {
  Network pod_network;
  // Only those from the flag. LocalNode::service_ranges adds the cluster's.
  std::vector<Subnet> service_subnets;
  PerFamily<Subnet> join{Subnet::from("100.64.0.0/16"), Subnet::from("fd98::/64")};
  PerFamily<Subnet> transit{Subnet::from("100.88.0.0/16"), Subnet::from("fd97::/64")};
  PerFamily<Subnet> masquerade{Subnet::from("169.254.169.0/29"), Subnet::from("fd69::/125")};

  // Those of the cluster subnets, in their order.
  std::vector<Family> families() const;
  bool has(Family family) const { return first_of(pod_network.subnets, family) != nullptr; }
  bool is_pod_address(const IpAddress& address) const;
  // Whether a node could be given this subnet.
  bool is_node_subnet(const Subnet& subnet) const;
  int last_node_id() const;
  IpAddress address(Masquerade role, Family family) const {
    return masquerade[family].at(static_cast<int>(role)).address;
  }

  // Ranges that overlap or are too small are an Error that names the flags.
  void validate() const;
  // An Error if a range would take addresses away from a network that the host is on.
  void check_clear_of(const Subnet& network, std::string_view link) const;

  // An Error if a secondary network may not have this subnet.
  void check_secondary(const Subnet& subnet) const;
};

enum class GatewayMode { routed, shared, local };
constexpr const char* mode_name(GatewayMode mode) {
  return mode == GatewayMode::routed ? "routed" : mode == GatewayMode::shared ? "shared" : "local";
}

enum class Datapath { kernel, userspace };

inline constexpr std::uint16_t kGenevePort = 6081;

// How the cluster manager finds that the holder of an egress IP is gone, and the holder that it is cut off.
struct ProbeConfig {
  // 0 turns probing off.
  std::chrono::milliseconds timeout{1000};
  std::uint16_t port = 9107;

  // A cut-off node releases its egress IPs before they move, so that two nodes never answer for one.
  static constexpr int kMissesToMove = 6;
  static constexpr int kMissesToYield = 4;
  std::chrono::milliseconds interval() const { return timeout / kMissesToMove; }
};

// A physical network of localnet networks, for which the agent makes a bridge.
struct PhysicalNetwork {
  std::string name;
  std::string nic;
  bool has_nic = false;
  // Why this host cannot spare the NIC, or nothing.
  std::string problem;

  bool operator==(const PhysicalNetwork&) const = default;
};

struct NodeConfig {
  AddressPlan plan;
  std::string name;
  GatewayMode gateway_mode = GatewayMode::routed;
  Datapath datapath = Datapath::kernel;
  int mtu = 1400;
  IpAddress encap_ip;
  std::uint16_t encap_port = kGenevePort;
  std::vector<PhysicalNetwork> physical_networks;
  FlowLimits limits;
  // How many connections of one pod are tracked. 0 for any number.
  int pod_connection_limit = 0;
  // The limit counts what comes in too, so one client could use up that of the cluster's DNS.
  std::vector<std::string> unlimited_namespaces = {"kube-system"};
  // Selecting this namespace as a NetworkPolicy's peer selects the nodes. Empty for none.
  std::string host_network_namespace = "ovn-host-network";
  // Lines a second, for each ACL.
  int acl_logging_rate_limit = 20;
  // Whose answers count for rules with DNS names. When empty, those of the DNS Services in kube-system.
  std::vector<IpAddress> cluster_dns;
  // As ovn-controller is to reach it.
  std::string southbound = "unix:/run/ovn/ovnsb_db.sock";
};

}  // namespace ovenbird::network
