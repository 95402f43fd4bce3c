#pragma once

#include <set>

#include "host/announcer.hpp"
#include "host/openflow.hpp"
#include "node/host/egress_fence.hpp"

namespace ovenbird::node {

// Gives the host its egress IPs, takes them away, and tells the cluster manager where it can hold none. It
// waits for nothing of Open vSwitch, whose failure may be why an address has to go.
class EgressController : AgentContext {
 public:
  explicit EgressController(const AgentContext& context);

  // A link, an address or a route has changed.
  void on_host_change();
  // Does now what would otherwise be done on a later turn.
  void follow_zone();
  // The gateway bridge has the flows for these.
  void announce(const std::set<host::EgressAddress>& ready);

 private:
  Task<> run();
  Task<> watch_datapath();
  bool is_assignable() const;
  void report_unreachable();

  host::Routing routing_;
  EgressFence fence_;
  host::Announcer announcer_;
  log::LastError last_error_{"setting up egress IPs on the host"};
  log::LastError datapath_error_{"holding egress IPs"};

  std::set<host::EgressAddress> held_;
  bool is_configured_ = false;
  bool host_changed_ = true;
  int datapath_misses_ = 0;
};

}  // namespace ovenbird::node
