#include "node/host/host_controller.hpp"

#include "base/process.hpp"
#include "host/conntrack.hpp"
#include "host/nftables.hpp"
#include "host/pod_link.hpp"
#include "host/sysctl.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/topology/zone_rows.hpp"
#include "node/host/physical_networks.hpp"

namespace ovenbird::node {
namespace {

// For changes that send no notification, such as sysctls.
constexpr auto kCheckInterval = 60s;
// Another program may write to nftables all the time.
constexpr auto kShortestRecheck = 1s;
// After this long without a change, the nftables table is listed for its receipt.
constexpr auto kQuietBeforeListing = 10s;

std::int64_t port_number(const ovsdb::Database& vswitch, const std::string& name) {
  const ovsdb::Row* interface =
      vswitch.connected() ? vswitch.replica().find(network::ovs::kInterface, name) : nullptr;
  return interface != nullptr ? std::max<std::int64_t>((*interface)["ofport"].integer(), 0) : 0;
}

auto udp_targets_of(const std::vector<const network::ExternalFrontend*>& frontends) {
  std::map<SocketAddress, std::set<SocketAddress>> all;
  for (const network::ExternalFrontend* frontend : frontends) {
    if (frontend->protocol != Protocol::udp) continue;
    std::set<SocketAddress>& targets = all[frontend->address] = {frontend->target};
    if (frontend->outside_targets)
      targets.insert(frontend->outside_targets->begin(), frontend->outside_targets->end());
  }
  return all;
}

// The pods whose flows the host would now translate differently. One that comes or goes has none, unless it
// runs here.
template <class Map>
std::set<IpAddress> rerouted_pods(const Map& before, const Map& after, const network::Zone& zone) {
  std::vector<typename Map::value_type> changed;
  std::ranges::set_symmetric_difference(before, after, std::back_inserter(changed));
  std::set<IpAddress> pods;
  for (const auto& [pod, through] : changed) {
    const auto runs_it = [&, &address = pod](const auto& each) {
      return contains(each.second.allocation.assigned.addresses, address, &Subnet::address);
    };
    if ((before.contains(pod) && after.contains(pod)) || std::ranges::any_of(zone.sandboxes.peek(), runs_it))
      pods.insert(pod);
  }
  return pods;
}

}  // namespace

HostController::HostController(const AgentContext& context, HealthChecks& health_checks)
    : AgentContext(context),
      work_(loop_),
      bridge_(loop_, options_.bridge_socket(zone_.uplink.peek().bridge), {},
              [this] { recheck(flows_may_differ_); }),
      uplink_(context),
      health_checks_(health_checks),
      egress_(context) {
  loop_.spawn(run());
  loop_.spawn(follow_inputs());
}

void HostController::on_host_change() {
  host_changed_ = true;
  egress_.on_host_change();
  work_.pull();
}

void HostController::recheck(bool& what) {
  what = true;
  work_.pull();
}

HostController::Inputs HostController::inputs() const {
  const host::Uplink& uplink = zone_.uplink.peek();
  return {bridge_.number(),
          {uplink.is_bridged() ? port_number(reconciler_.vswitch(), uplink.name) : 0,
           port_number(reconciler_.vswitch(), network::patch_port_name(zone_.config.name, uplink.bridge))},
          zone_.host.revision,
          zone_.node() != nullptr};
}

Task<> HostController::follow_inputs() {
  for (;;) {
    const Inputs seen = inputs();
    work_.pull();
    co_await reconciler_.progress().until([&] { return inputs() != seen; });
  }
}

Task<> HostController::run() {
  Backoff backoff(100ms, 5s);
  Deadline check_at = after(kCheckInterval);
  Deadline recheck_at = Clock::now();
  for (;;) {
    const bool may_differ = flows_may_differ_ || table_may_differ_;
    co_await work_.wait(std::min(std::min(check_at, list_table_at_), may_differ ? recheck_at : kNever));
    if (Clock::now() >= check_at) {
      check_at = after(kCheckInterval);
      host_changed_ = flows_may_differ_ = table_may_differ_ = true;
      egress_.on_host_change();
      recheck_at = Clock::now();
    }
    if ((flows_may_differ_ || table_may_differ_) && Clock::now() >= recheck_at) {
      recheck_at = after(kShortestRecheck);
      if (std::exchange(flows_may_differ_, false)) applied_flows_.clear();
      if (std::exchange(table_may_differ_, false)) applied_table_.reset();
    }
    try {
      if (Clock::now() >= list_table_at_) {
        list_table_at_ = kNever;
        co_await loop_.offload([this] { table_.note_listing(); });
      }
      state_ = co_await pass();
      last_error_.clear();
      backoff.reset();
    } catch (const Error& error) {
      state_ = error.what();
      last_error_.report(state_);
      check_at = after(backoff.next());
    }
    reconciler_.progress().notify();
  }
}

Task<std::string> HostController::pass() {
  co_await uplink_.watch_for_outage(bridge_.number(), applied_session_);
  if (std::exchange(host_changed_, false)) {
    configured_node_.reset();
    uplink_.follow();
  }
  const Inputs now = inputs();
  const host::Uplink& uplink = zone_.uplink.peek();
  if (now.bridge_session == 0) co_return "ovs-vswitchd is not running the bridge " + uplink.bridge;
  if (uplink.is_bridged() && now.ports.uplink == 0)
    co_return fmt::format("ovs-vswitchd does not have {} in the bridge {}", uplink.name, uplink.bridge);
  if (std::exchange(applied_session_, now.bridge_session) != now.bridge_session) {
    configured_node_.reset();
    applied_flows_.clear();
    uplink_.reset_tunnels();
  }
  // Until this is done the host may be cut off from the API server, so it comes first and needs nothing from
  // there.
  if (!configured_node_) uplink_.take();
  if (zone_.node() == nullptr) co_return zone_.waiting_for();
  if (!routing_.link(network::kManagementPort))
    co_return fmt::format("Open vSwitch has not made {} yet", network::kManagementPort);
  if (now.ports.patch == 0)
    co_return fmt::format("ovn-controller has not joined {} to br-int yet", uplink.bridge);

  // The zone may change while this task is suspended, so everything is read from it first.
  const network::LocalNode node = *zone_.node();
  const auto frontends = zone_.host.frontends();
  const network::HostEgress egress = zone_.host.egress();
  std::string flows = network::bridge_flows(node, now.ports, uplink.routes, zone_.host);
  std::vector<network::HealthCheck> checks;
  std::set<IpAddress> peers;
  for (const auto& [owner, needs] : zone_.host.by_owner()) {
    if (needs.health_check) checks.push_back(*needs.health_check);
    if (needs.tunnel_endpoint) peers.insert(*needs.tunnel_endpoint);
  }
  host::NftContent table = network::nftables_table(node, zone_.host);
  UdpTargets udp_targets = udp_targets_of(frontends);
  const bool routes_loopback = std::ranges::any_of(frontends, [](const network::ExternalFrontend* frontend) {
    return frontend->address.family() == Family::v4 && frontend->address.address.is_loopback();
  });

  egress_.follow_zone();
  if (configured_node_ != node) configure_links(node);
  // Flows go before nftables, which is slower, so that an egress IP is released in time.
  if (flows != applied_flows_) {
    const Command replace{
        .arguments = {"ovs-ofctl", "--no-names", "--bundle", "replace-flows", bridge_.target(), "-"},
        .input = flows};
    co_await loop_.offload([&replace] { run_command(replace); });
  }
  applied_flows_ = std::move(flows);
  egress_.announce(egress.held);
  co_await apply_firewall(std::move(table), std::move(udp_targets), egress.pods);
  // Only after the nftables rule that makes it safe.
  if (routes_loopback_ != routes_loopback)
    host::ensure_sysctl(host::link_sysctl(Family::v4, network::kManagementPort, "route_localnet"),
                        routes_loopback ? 1 : 0);
  routes_loopback_ = routes_loopback;
  health_checks_.serve(checks);
  if (node.config->datapath == network::Datapath::userspace) co_await uplink_.prepare_tunnels(node, peers);
  applied_revision_ = now.revision;
  uplink_.end_outage();
  co_return std::string();
}

void HostController::configure_links(const network::LocalNode& node) {
  for (const Family family : node.plan().families()) host::ensure_forwarding(family);
  host::ensure_conntrack_size();
  std::vector<std::string> own_links = {network::kManagementPort};
  if (node.is_routed()) own_links.push_back(node.uplink.bridge);
  for (const std::string& link : own_links) {
    // A pod must not become the host's router.
    host::ensure_sysctl(host::link_sysctl(Family::v6, link, "accept_ra"), 0);
    if (node.plan().has(Family::v6))
      host::ensure_sysctl(host::link_sysctl(Family::v6, link, "disable_ipv6"), 0);
    // OVN's routers send their ICMP errors through here, from addresses that the host routes elsewhere.
    host::ensure_sysctl(host::link_sysctl(Family::v4, link, "rp_filter"), 2);
  }
  // User space garbles the checksum of a UDP packet that comes from the bridge unfinished and goes back to
  // it.
  if (node.config->datapath == network::Datapath::userspace &&
      node.uplink.bridging != host::Uplink::Bridging::by_host) {
    host::turn_off_checksum_offload(node.uplink.bridge);
  }
  // The tunnels' packets come out of the bridge with the host's own address.
  if (node.host_forwards_tunnels())
    host::ensure_sysctl(host::link_sysctl(Family::v4, node.uplink.bridge, "accept_local"), 1);
  configure_spare_nics(routing_, zone_.ovs.peek()->physical_networks, node.config->datapath);
  for (const host::LinkConfig& link : network::host_links(node)) host::configure(routing_, link);
  routes_loopback_.reset();
  configured_node_ = node;
}

Task<> HostController::apply_firewall(host::NftContent table, UdpTargets udp_targets,
                                      EgressPods egress_pods) {
  using enum host::NftablesTable::Outcome;
  if (table == applied_table_) co_return;
  const UdpTargets before = udp_targets_;
  const std::set<IpAddress> rerouted = rerouted_pods(egress_pods_, egress_pods, zone_);
  auto outcome = unchanged;
  co_await loop_.offload([&] {
    outcome = table_.ensure(table);
    if (outcome == unchanged || (outcome == changed && udp_targets == before && rerouted.empty())) return;
    // A UDP flow keeps the NAT of its first packet, or the lack of one, for as long as packets keep coming.
    host::flush_udp_conntrack([&](const host::TrackedFlow& flow) {
      if (rerouted.contains(flow.from)) return true;
      const auto* targets = lookup(udp_targets, flow.sent_to);
      return targets != nullptr ? !targets->contains(flow.taken_to) : before.contains(flow.sent_to);
    });
  });
  if (outcome != unchanged) list_table_at_ = after(kQuietBeforeListing);
  applied_table_ = std::move(table);
  udp_targets_ = std::move(udp_targets);
  egress_pods_ = std::move(egress_pods);
}

}  // namespace ovenbird::node
