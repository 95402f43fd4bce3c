#pragma once

#include <map>
#include <set>
#include <string>

#include "host/conntrack.hpp"
#include "network/model/local_node.hpp"
#include "ovsdb/replica.hpp"

namespace ovenbird::network {

// A way in which OVN translates UDP flows. Each address also has a path without a backend.
struct UdpPath {
  SocketAddress address;
  std::optional<SocketAddress> backend;
  bool keeps_source = false;

  auto operator<=>(const UdpPath&) const = default;
};

// The ways in which OVN translates UDP, and so which flows a change leaves stale. OVN's own option ct_flush
// would walk the whole connection table for each backend of each address, ahead of all other changes.
class UdpPaths {
 public:
  using Flush = FunctionRef<void(const host::FlowPattern&)>;

  // Replaces the owner's.
  void set(const LocalNode& node, const std::string& owner, std::set<UdpPath> paths, Flush flush);
  // Flushes what an earlier process translated and no owner does now.
  void take_over(std::set<UdpPath> earlier, Flush flush) const;
  // Those of the load balancers in a Northbound database.
  static std::set<UdpPath> read(const ovsdb::Replica& northbound);

 private:
  std::map<std::string, std::set<UdpPath>> by_owner_;
};

}  // namespace ovenbird::network
