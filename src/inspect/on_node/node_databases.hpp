#pragma once

#include "inspect/on_node/daemons.hpp"

namespace ovenbird::inspect {

// What the agent tells of its node.
struct NodeInfo {
  std::string node;
  std::string uplink;
  std::string bridge;
  std::string ovs_run_dir;
  std::string northbound;
  std::string southbound;
  std::string run_dir;
};

// A flow of the Southbound database, and the Northbound row that it comes from.
struct LogicalFlow {
  std::string stage;
  std::string match;
  std::string actions;
  Document row;

  // The row's Kubernetes object, if it has one.
  std::string object() const;
  bool is_foreign() const { return row && !row["external_ids"]["ovenbird-owner"]; }
};

// What the numbers in a node's flows stand for, as its three databases have it.
class NodeDatabases {
 public:
  // With `is_neutrons`, they are the flows of the node's OVNChassis, and there are no Northbound rows.
  NodeDatabases(Loop& loop, NodeInfo node_info, bool is_neutrons);

  bool is_neutrons() const { return is_neutrons_; }
  std::string integration_bridge() const;

  const NodeInfo& node_info() const { return node_info_; }
  Daemon& vswitchd() { return vswitchd_; }
  bool is_userspace();

  // Rows of the table Interface.
  const std::vector<Document>& interfaces();
  Document interface_named(const std::string& name);
  Document interface_at(const std::string& bridge, std::int64_t number);
  std::string bridge_of(const Document& interface);

  Hop hop_for(std::int64_t datapath);
  // Rows of the table Port_Binding.
  Document port_at(std::int64_t datapath, std::int64_t key);
  Document port_with(const IpAddress& address);
  Document port_named(const std::string& name);
  std::optional<Mac> mac_of(const IpAddress& address);
  // The same, on the switch of that port.
  std::optional<Mac> mac_beside(const std::string& port, const IpAddress& address);
  Document localnet_beside(const std::string& port);
  // The pod or the guest that has the port.
  Hop hop_for_port(const std::string& port);
  std::string node_at(const IpAddress& tunnel_end);

  // OVN puts the start of a logical flow's UUID in the cookie.
  std::optional<LogicalFlow> logical_flow(std::uint64_t cookie, int priority);
  // The object whose load balancer has the packet's destination.
  std::string balancer_for(const Packet& packet);
  // Rows of the table Port_Group.
  std::vector<Document> groups_of(const std::string& port);
  // What the port's groups with that mark are about, of those that have an ACL in the direction.
  std::vector<std::string> groups_on(const std::string& port, const std::string& direction, const char* mark);

 private:
  const std::vector<Document>& ports();
  const std::vector<Document>& acls();
  Document datapath_row(std::int64_t key);
  Document hinted_row(const std::string& stage, const std::string& hint);

  NodeInfo node_info_;
  Daemon vswitchd_;
  std::array<Daemon, 3> servers_;
  bool is_neutrons_;
  Tables vswitch_{transact_on(servers_[0]), "Open_vSwitch"};
  Tables northbound_{transact_on(servers_[1]), "OVN_Northbound"};
  Tables southbound_{
      is_neutrons_ ? transact_as_chassis(node_info_.run_dir + "/chassis") : transact_on(servers_[2]),
      "OVN_Southbound"};
};

// From the name of its port.
std::string pod_of_port(std::string port);

}  // namespace ovenbird::inspect
