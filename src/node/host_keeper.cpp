#include "node/host_keeper.hpp"

#include "host/conntrack.hpp"
#include "host/nftables.hpp"
#include "host/pod_link.hpp"
#include "host/sysctl.hpp"
#include "network/firewall.hpp"
#include "network/host_links.hpp"
#include "network/tables.hpp"

namespace ovenbird::node {
namespace {

// For what is changed with no word to us, as a sysctl is.
constexpr auto kCheckInterval = 60s;
// Another program may write to nftables all the time.
constexpr auto kShortestRecheck = 1s;

std::int64_t port_number(const ovsdb::Database& vswitch, const std::string& name) {
  const ovsdb::Row* interface =
      vswitch.connected() ? vswitch.replica().find(network::ovs::kInterface, name) : nullptr;
  return interface != nullptr ? std::max<std::int64_t>((*interface)["ofport"].integer(), 0) : 0;
}

auto udp_targets_of(const std::vector<const network::Entry*>& entries) {
  std::map<SocketAddress, std::set<SocketAddress>> all;
  for (const network::Entry* entry : entries) {
    if (entry->protocol != Protocol::udp) continue;
    std::set<SocketAddress>& targets = all[entry->address] = {entry->target};
    if (entry->outside_targets)
      targets.insert(entry->outside_targets->begin(), entry->outside_targets->end());
  }
  return all;
}

template <class Map>
std::set<IpAddress> changed_keys(const Map& before, const Map& after) {
  std::vector<typename Map::value_type> changed;
  std::ranges::set_symmetric_difference(before, after, std::back_inserter(changed));
  std::set<IpAddress> keys;
  for (const auto& [key, value] : changed) keys.insert(key);
  return keys;
}

}  // namespace

HostKeeper::HostKeeper(Loop& loop, const Options& options, Reconciler& reconciler,
                       HealthChecks& health_checks)
    : loop_(loop),
      options_(options),
      reconciler_(reconciler),
      zone_(reconciler.zone()),
      work_(loop),
      bridge_(loop, options.bridge_socket(zone_.uplink().bridge), [this] { doubt(doubts_flows_); }),
      uplink_(loop, options, reconciler),
      health_checks_(health_checks),
      egress_(loop, options, reconciler) {
  loop.spawn(run());
  loop.spawn(follow_inputs());
}

void HostKeeper::on_host_change() {
  host_changed_ = true;
  egress_.on_host_change();
  work_.pull();
}

void HostKeeper::doubt(bool& what) {
  what = true;
  work_.pull();
}

HostKeeper::Inputs HostKeeper::inputs() const {
  const host::Uplink& uplink = zone_.uplink();
  return {bridge_.session(),
          {uplink.is_bridged() ? port_number(reconciler_.vswitch(), uplink.name) : 0,
           port_number(reconciler_.vswitch(), network::patch_port_name(zone_.config().name, uplink.bridge))},
          zone_.host_revision()};
}

Task<> HostKeeper::follow_inputs() {
  for (;;) {
    const Inputs seen = inputs();
    work_.pull();
    co_await reconciler_.progress().until([&] { return inputs() != seen; });
  }
}

Task<> HostKeeper::run() {
  Backoff backoff(100ms, 5s);
  Deadline check_at = after(kCheckInterval);
  Deadline recheck_at = Clock::now();
  for (;;) {
    co_await work_.wait(doubts_flows_ || doubts_table_ ? std::min(check_at, recheck_at) : check_at);
    if (Clock::now() >= check_at) {
      check_at = after(kCheckInterval);
      host_changed_ = doubts_flows_ = doubts_table_ = true;
      egress_.on_host_change();
      recheck_at = Clock::now();
    }
    if ((doubts_flows_ || doubts_table_) && Clock::now() >= recheck_at) {
      recheck_at = after(kShortestRecheck);
      if (std::exchange(doubts_flows_, false)) applied_flows_.clear();
      if (std::exchange(doubts_table_, false)) applied_table_.clear();
    }
    try {
      state_ = co_await pass();
      trouble_.clear();
      backoff.reset();
    } catch (const Error& error) {
      state_ = error.what();
      trouble_.report(state_);
      check_at = after(backoff.next());
    }
    reconciler_.progress().notify();
  }
}

Task<std::string> HostKeeper::pass() {
  co_await uplink_.watch_for_outage(bridge_.session(), applied_session_);
  if (std::exchange(host_changed_, false)) {
    configured_site_.reset();
    uplink_.follow();
  }
  const Inputs now = inputs();
  const host::Uplink& uplink = zone_.uplink();
  if (now.bridge_session == 0) co_return "ovs-vswitchd is not running the bridge " + uplink.bridge;
  if (uplink.is_bridged() && now.ports.uplink == 0)
    co_return fmt::format("ovs-vswitchd does not have {} in the bridge {}", uplink.name, uplink.bridge);
  if (std::exchange(applied_session_, now.bridge_session) != now.bridge_session) {
    configured_site_.reset();
    applied_flows_.clear();
    uplink_.forget_tunnels();
  }
  // Until this is done the host may be cut off from the API server, so it comes first and needs nothing from
  // there.
  if (!configured_site_) uplink_.take();
  if (zone_.site() == nullptr) co_return zone_.waiting_for();
  if (!routing_.link(network::kManagementPort))
    co_return fmt::format("Open vSwitch has not made {} yet", network::kManagementPort);
  if (now.ports.patch == 0)
    co_return fmt::format("ovn-controller has not joined {} to br-int yet", uplink.bridge);

  // The zone may change while this task is suspended, so everything is read from it first.
  const network::Site site = *zone_.site();
  const auto entries = zone_.entries();
  const network::HostEgress egress = zone_.host_egress();
  std::string flows = network::bridge_flows(site, now.ports, entries, egress);
  std::vector<network::HealthCheck> checks;
  std::set<IpAddress> peers;
  for (const auto& [owner, needs] : zone_.host_needs()) {
    if (needs.health_check) checks.push_back(*needs.health_check);
    if (needs.tunnel_endpoint) peers.insert(*needs.tunnel_endpoint);
  }
  std::string table = network::firewall_table(site, entries, egress);
  UdpTargets udp_targets = udp_targets_of(entries);
  const bool routes_loopback = std::ranges::any_of(entries, [](const network::Entry* entry) {
    return entry->address.family() == Family::v4 && entry->address.address.is_loopback();
  });

  egress_.follow_zone();
  if (configured_site_ != site) configure_links(site);
  // An egress IP has to be let go of in time, so the flows go ahead of nftables, which is slower.
  if (flows != applied_flows_) co_await bridge_.replace(flows);
  applied_flows_ = std::move(flows);
  egress_.announce(egress.held);
  co_await apply_firewall(std::move(table), std::move(udp_targets), egress.pods);
  // Only behind the rule that guards it.
  if (routes_loopback_ != routes_loopback)
    host::ensure_sysctl(host::link_sysctl(Family::v4, network::kManagementPort, "route_localnet"),
                        routes_loopback ? 1 : 0);
  routes_loopback_ = routes_loopback;
  health_checks_.serve(checks);
  if (site.config->datapath == network::Datapath::userspace) co_await uplink_.prepare_tunnels(site, peers);
  applied_revision_ = now.revision;
  uplink_.end_outage();
  co_return std::string();
}

void HostKeeper::configure_links(const network::Site& site) {
  for (const Family family : site.plan().families()) host::ensure_forwarding(family);
  host::ensure_conntrack_size();
  std::vector<std::string> own_links = {network::kManagementPort};
  if (site.is_routed()) own_links.push_back(site.uplink.bridge);
  for (const std::string& link : own_links) {
    // No pod is the host's router.
    host::ensure_sysctl(host::link_sysctl(Family::v6, link, "accept_ra"), 0);
    if (site.plan().has(Family::v6))
      host::ensure_sysctl(host::link_sysctl(Family::v6, link, "disable_ipv6"), 0);
    // OVN's routers send their ICMP errors through here, from addresses that the host routes elsewhere.
    host::ensure_sysctl(host::link_sysctl(Family::v4, link, "rp_filter"), 2);
  }
  // User space garbles the checksum of a UDP packet that comes from the bridge unfinished and goes back to
  // it.
  if (site.config->datapath == network::Datapath::userspace &&
      site.uplink.attachment != host::Uplink::Attachment::host_bridge) {
    host::turn_off_checksum_offload(site.uplink.bridge);
  }
  // The tunnels' packets come out of the bridge with the host's own address.
  if (site.host_forwards_tunnels())
    host::ensure_sysctl(host::link_sysctl(Family::v4, site.uplink.bridge, "accept_local"), 1);
  for (const host::LinkConfig& link : network::host_links(site)) host::configure(routing_, link);
  routes_loopback_.reset();
  configured_site_ = site;
}

Task<> HostKeeper::apply_firewall(std::string table, UdpTargets udp_targets, EgressPods egress_pods) {
  if (table == applied_table_) co_return;
  const std::string receipt = options_.run_dir + "/nftables.receipt";
  const bool may_have_been_lost = applied_table_.empty();
  const UdpTargets before = udp_targets_;
  const std::set<IpAddress> rerouted = changed_keys(egress_pods_, egress_pods);
  co_await loop_.offload([&] {
    if (!host::ensure_nftables(table, receipt)) return;
    if (!may_have_been_lost && udp_targets == before && rerouted.empty()) return;
    // A UDP flow keeps the NAT of its first packet, or the lack of one, for as long as packets keep coming.
    host::forget_udp_flows([&](const host::TrackedFlow& flow) {
      if (rerouted.contains(flow.from)) return true;
      const auto* targets = lookup(udp_targets, flow.sent_to);
      return targets != nullptr ? !targets->contains(flow.taken_to) : before.contains(flow.sent_to);
    });
  });
  applied_table_ = std::move(table);
  udp_targets_ = std::move(udp_targets);
  egress_pods_ = std::move(egress_pods);
}

}  // namespace ovenbird::node
