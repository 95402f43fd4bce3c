#pragma once

#include <map>
#include <set>

#include "node/host/tunnel_routes.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// The steps of HostController's pass that concern the uplink, and the way of the tunnels over it.
class UplinkController : AgentContext {
 public:
  explicit UplinkController(const AgentContext& context) : AgentContext(context) {}

  // Reads the host again after a change. It may throw StaleConfig.
  void follow();
  // Moves the NIC's addresses to the bridge, if they are to be there.
  void take();
  // Each pass calls it with the number of its session with the bridge, and that of its last whole pass.
  Task<> watch_for_outage(std::uint64_t session, std::uint64_t applied_session);
  // The bridge has its flows.
  void end_outage() { hold_again_at_.reset(); }

  // ovs-vswitchd has restarted, and lost its tunnel routes and neighbours.
  void reset_tunnels();
  // For the user-space datapath.
  Task<> prepare_tunnels(network::LocalNode node, std::set<IpAddress> peers);

 private:
  void resolve_peers(const network::LocalNode& node, const std::set<IpAddress>& peers);

  host::Routing routing_;
  log::LastError hold_error_{"keeping connections across an outage of Open vSwitch"};
  const Deadline first_session_due_ = after(2s);
  // From an outage of Open vSwitch until the bridge has its flows again.
  std::optional<Deadline> hold_again_at_;
  std::optional<TunnelRoutes> tunnel_routes_;
  Deadline route_again_at_ = Deadline::min();
  std::map<IpAddress, Deadline> resolve_again_at_;
};

}  // namespace ovenbird::node
