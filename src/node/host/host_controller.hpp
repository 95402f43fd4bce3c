#pragma once

#include <map>
#include <set>
#include <string>

#include "host/openflow.hpp"
#include "network/gateway/host_rules.hpp"
#include "node/host/egress_controller.hpp"
#include "node/host/health_checks.hpp"
#include "node/host/uplink_controller.hpp"

namespace ovenbird::node {

// Keeps the host as the zone wants it: the uplink in its bridge, that bridge's flows, addresses, routes and
// nftables. One pass does all of it, and each step changes only what differs, so a pass may start from any
// state.
class HostController : AgentContext {
 public:
  HostController(const AgentContext& context, HealthChecks& health_checks);

  // A link, an address or a route has changed.
  void on_host_change();
  void on_nftables_change() { recheck(table_may_differ_); }

  // Whether the host has reached that HostConfig::revision.
  bool reached(std::uint64_t revision) const { return applied_revision_ >= revision; }
  // Why the host is not set up, or nothing.
  const std::string& not_ready() const { return state_; }

 private:
  // What a pass depends on, besides the host itself.
  struct Inputs {
    std::uint64_t bridge_session = 0;
    network::BridgePorts ports;
    std::uint64_t revision = 0;
    // The last thing that the zone waits for may change nothing on the host.
    bool has_node = false;
    bool operator==(const Inputs&) const = default;
  };
  using UdpTargets = std::map<SocketAddress, std::set<SocketAddress>>;
  using EgressPods = decltype(network::HostEgress::pods);

  void recheck(bool& what);
  Inputs inputs() const;
  Task<> follow_inputs();
  Task<> run();
  // What it has to wait for, or nothing when it is through.
  Task<std::string> pass();
  void configure_links(const network::LocalNode& node);
  Task<> apply_firewall(host::NftContent table, UdpTargets udp_targets, EgressPods egress_pods);

  host::Routing routing_;
  Trigger work_;
  host::OpenFlowSession bridge_;
  UplinkController uplink_;
  HealthChecks& health_checks_;
  EgressController egress_;
  log::LastError last_error_{"setting up the host"};
  std::string state_ = "the host has not been looked at yet";

  // What the last pass left. A pass skips a step whose input is the same.
  bool host_changed_ = true;
  bool flows_may_differ_ = false;
  bool table_may_differ_ = false;
  std::uint64_t applied_revision_ = 0;
  std::uint64_t applied_session_ = 0;
  std::optional<network::LocalNode> configured_node_;
  std::string applied_flows_;
  std::optional<host::NftContent> applied_table_;
  host::NftablesTable table_{options_.run_dir + "/nftables.receipt"};
  Deadline list_table_at_ = kNever;
  std::optional<bool> routes_loopback_;
  UdpTargets udp_targets_;
  EgressPods egress_pods_;
};

}  // namespace ovenbird::node
