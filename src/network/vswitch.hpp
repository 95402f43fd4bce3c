#pragma once

#include <map>
#include <optional>
#include <string>

#include "network/sandbox.hpp"
#include "ovsdb/replica.hpp"

// The node's own Open vSwitch database.
namespace ovenbird::network {

// What others have put there that our rows must fit in with.
struct VSwitchFacts {
  ovsdb::Uuid root;
  // The host's system-id where it has one, and else one that follows from the node's name.
  std::string chassis;
  std::string other_bridge_mappings;
  // ovn-controller makes this one.
  std::optional<ovsdb::Uuid> integration_bridge;
  // What an earlier network plugin, or an administrator, made under names that we need.
  std::optional<ovsdb::Uuid> foreign_bridge;
  std::map<std::string, ovsdb::Uuid> foreign_interfaces;

  // Nothing while the database is not initialised.
  static std::optional<VSwitchFacts> read(const ovsdb::Replica& replica, const NodeConfig& config,
                                          const host::Uplink& uplink);
  bool operator==(const VSwitchFacts&) const = default;
};

// ovn-controller's settings, and the gateway bridge. These need nothing from the API.
// `next_cfg` is the least that this counter may be.
ovsdb::Rows uplink_rows(const NodeConfig& config, const host::Uplink& uplink, const VSwitchFacts& facts,
                        std::int64_t next_cfg);

ovsdb::Rows management_port_rows(const Site& site, const VSwitchFacts& facts);

void add_sandbox_port(const Sandbox& sandbox, const VSwitchFacts& facts, ovsdb::Rows& rows);
ovsdb::Uuid sandbox_interface(const Sandbox& sandbox);

// The end, in the uplink's bridge, of the patch that ovn-controller lays to br-int.
std::string patch_port_name(const std::string& node_name, const std::string& bridge);

// Whether ovn-controller has installed the flows of the port that the interface is bound to.
bool is_installed(const ovsdb::Row* interface);

}  // namespace ovenbird::network
