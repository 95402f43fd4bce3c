#pragma once

#include <map>
#include <optional>
#include <string>

#include "network/model/local_node.hpp"
#include "ovsdb/replica.hpp"

// The node's own Open vSwitch database.
namespace ovenbird::network {

// What other programs have put into it that our rows must fit in with.
struct OvsState {
  ovsdb::Uuid root;
  // The host's system-id where it has one, and else one that follows from the node's name.
  std::string chassis;
  // By physical network: the bridges that an administrator has mapped.
  std::map<std::string, std::string> other_bridge_mappings;
  // The configured ones, but for those. A NIC that is in another program's bridge has that as its problem.
  std::vector<PhysicalNetwork> physical_networks;
  // ovn-controller makes this one.
  std::optional<ovsdb::RowId> integration_bridge;
  std::optional<ovsdb::RowId> guest_bridge;
  // What an earlier network plugin, or an administrator, made under names that we need.
  std::optional<ovsdb::Uuid> foreign_bridge;
  std::map<std::string, ovsdb::Uuid> foreign_interfaces;

  // Nothing while the database is not initialised.
  static std::optional<OvsState> read(const ovsdb::Replica& replica, const NodeConfig& config,
                                      const host::Uplink& uplink);
  // Nothing if it has none, or is the gateway bridge's.
  std::string bridge_for(std::string_view physical_network) const;

  // Adds a port, or amends the one that another program made. Returns its interface.
  ovsdb::Row& add_port(ovsdb::Rows& rows, const ovsdb::RowId& bridge, const std::string& name,
                       const ovsdb::StringMap& other_config = {}) const;
  bool operator==(const OvsState&) const = default;
};

// Whether ovn-controller has installed the flows of the port that the interface is bound to.
bool is_installed(const ovsdb::Row* interface);

}  // namespace ovenbird::network
