#pragma once

#include "inspect/on_node/node_databases.hpp"
#include "inspect/on_node/ruleset.hpp"

namespace ovenbird::inspect {

struct HostRoute {
  std::string link;
  IpAddress next_hop;
  IpAddress preferred_source;
  bool is_local = false;
};

// The kernel's own answer. `conditions` are further words of `ip route get`.
std::optional<HostRoute> look_up_route(const IpAddress& destination,
                                       const std::vector<std::string>& conditions = {});
RouteOracle kernel_routes();
// The link that has an address, or nothing.
std::string link_with(const IpAddress& address);

// Follows packets through the host's nftables hooks and its routes.
class HostWalk {
 public:
  explicit HostWalk(NodeDatabases& databases) : databases_(databases) {}

  // From a link or, with none, from a process. Returns the way out, or nothing where the leg ends here.
  std::optional<HostRoute> cross(const std::string& in_link, Leg& leg);

 private:
  bool passes(std::string_view hook, HostPacket& packet, Leg& leg);
  void explain_own_rule(const HostPacket& packet, Drop& drop);

  NodeDatabases& databases_;
  std::optional<Ruleset> rules_;
};

}  // namespace ovenbird::inspect
