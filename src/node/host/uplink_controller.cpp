#include "node/host/uplink_controller.hpp"

#include <filesystem>

#include "host/nftables.hpp"
#include "host/nic_users.hpp"
#include "host/takeover.hpp"
#include "host/uplink_record.hpp"
#include "node/host/physical_networks.hpp"

namespace ovenbird::node {
namespace {

// Open vSwitch forgets a tunnel neighbour after 15 idle minutes.
constexpr auto kResolveInterval = 10min;

bool is_taken(const host::Uplink& uplink) { return uplink.bridging == host::Uplink::Bridging::by_agent; }

}  // namespace

void UplinkController::follow() {
  if (are_stale(routing_, zone_.uplink.peek(), zone_.config.physical_networks))
    throw StaleConfig("the NIC of a physical network has appeared, or the host has begun to use it");
  if (is_taken(zone_.uplink.peek())) {
    host::restore_uplink(routing_, options_.uplink_record());
    host::record_uplink(routing_, zone_.uplink.peek(), options_.uplink_record());
  }
  host::Uplink uplink = read_uplink(routing_, zone_.uplink.peek(), options_);
  const network::NodeConfig& config = zone_.config;
  if (!has_address(uplink, config.encap_ip))
    throw StaleConfig(fmt::format("the tunnels' address {} has left this host", config.encap_ip));
  if (!options_.mtu && choose_mtu(routing_, options_, uplink, config.encap_ip) != config.mtu)
    throw StaleConfig("the MTU of the tunnels' link has changed");
  zone_.uplink.set(std::move(uplink));
  reconciler_.compile();
}

void UplinkController::take() {
  const host::Uplink& uplink = zone_.uplink.peek();
  if (!is_taken(uplink)) return;
  if (const std::string obstacle = host::find_tied_address(routing_, uplink, false); !obstacle.empty())
    throw StaleConfig(obstacle);
  if (host::take_uplink(routing_, uplink))
    log::info("moved the addresses and routes of {} to {}", uplink.name, uplink.bridge);
  if (const auto bridge = routing_.link(uplink.bridge);
      bridge && !std::filesystem::exists(options_.uplink_record()))
    routing_.set_up(*bridge);
  host::record_uplink(routing_, uplink, options_.uplink_record());
}

// Suppresses the host's TCP resets while Open vSwitch is down. `release-uplink` does too, but only the
// chart's Open vSwitch runs that.
Task<> UplinkController::watch_for_outage(std::uint64_t session, std::uint64_t applied_session) {
  const host::Uplink uplink = zone_.uplink.peek();
  if (!uplink.is_bridged()) co_return;
  // After a boot no pod has a connection that a reset could break.
  const bool is_outage = applied_session != 0 ? applied_session != session
                                              : session == 0 && Clock::now() >= first_session_due_ &&
                                                    !zone_.sandboxes.peek().empty();
  if (is_outage && !hold_again_at_) hold_again_at_ = Clock::now();
  if (!hold_again_at_ || Clock::now() < *hold_again_at_) co_return;
  try {
    co_await loop_.offload([&uplink] { host::hold_back_resets(uplink.name, uplink.bridge); });
    hold_again_at_ = after(host::kResetHold / 6);
    hold_error_.clear();
  } catch (const Error& error) {
    hold_error_.report(error.what());
  }
}

void UplinkController::reset_tunnels() {
  tunnel_routes_.reset();
  resolve_again_at_.clear();
}

Task<> UplinkController::prepare_tunnels(network::LocalNode node, std::set<IpAddress> peers) {
  if (!node.is_routed()) resolve_peers(node, std::exchange(peers, {}));
  // In the other modes this removes what the routed mode has left.
  const TunnelRoutes routes{std::move(peers),
                            node.plan().address(network::Masquerade::router, node.config->encap_ip.family()),
                            network::routed_mac(node.plan(), network::Masquerade::router)};
  if (routes == tunnel_routes_ && (routes.peers.empty() || Clock::now() < route_again_at_)) co_return;
  co_await configure_tunnel_routes(loop_, options_.ovs_run_dir, routes);
  tunnel_routes_ = routes;
  route_again_at_ = after(kResolveInterval);
}

// The user-space datapath drops the packet that makes it look for a peer's MAC address. It also learns them
// from the answers that the host gets, so the host asks ahead.
void UplinkController::resolve_peers(const network::LocalNode& node, const std::set<IpAddress>& peers) {
  std::erase_if(resolve_again_at_, [now = Clock::now()](const auto& entry) { return entry.second <= now; });
  for (const IpAddress& peer : peers) {
    const bool on_link = node.uplink.address[peer.family()]->contains(peer);
    const auto neighbor = on_link ? std::optional(peer) : node.uplink.next_hop[peer.family()];
    if (!neighbor || !resolve_again_at_.try_emplace(*neighbor, after(kResolveInterval)).second) continue;
    const auto bridge = routing_.link(node.uplink.bridge);
    const auto is_static = [&](const host::Neighbor& entry) { return entry.address == *neighbor; };
    if (bridge && std::ranges::none_of(routing_.permanent_neighbors(), is_static))
      routing_.resolve_afresh(bridge->index, *neighbor);
  }
}

}  // namespace ovenbird::node
