#include "node/host/egress_controller.hpp"

#include "network/gateway/gateway.hpp"

namespace ovenbird::node {
namespace {

// Counted in probes, not in time, so a paused agent does not trigger it. A restart of the daemon takes fewer.
constexpr int kDatapathMissesToYield = 5;
constexpr auto kDatapathInterval = 1s;

}  // namespace

EgressController::EgressController(const AgentContext& context)
    : AgentContext(context),
      fence_(loop_, options_.probes, reconciler_),
      announcer_(loop_, [this](const IpAddress& address) { fence_.on_conflict(address); }) {
  loop_.spawn(run());
  loop_.spawn(watch_datapath());
}

void EgressController::on_host_change() {
  host_changed_ = true;
  reconciler_.progress().notify();
}

bool EgressController::is_assignable() const {
  const network::Node* self = zone_.nodes.peek(zone_.node_key());
  return self != nullptr && self->egress_assignable;
}

Task<> EgressController::run() {
  for (;;) {
    const auto seen = std::pair(zone_.host.revision, is_assignable());
    if (std::exchange(host_changed_, false)) is_configured_ = false;
    follow_zone();
    report_unreachable();
    co_await reconciler_.progress().until(
        [&] { return host_changed_ || std::pair(zone_.host.revision, is_assignable()) != seen; },
        last_error_.cause().empty() ? kNever : after(1s));
  }
}

void EgressController::follow_zone() {
  if (zone_.node() == nullptr) return;
  std::set<host::EgressAddress> held = zone_.feature<network::EgressIps>().held();
  if (is_configured_ && held == held_) return;
  held_ = std::move(held);
  announcer_.drop_unless(
      [&](auto& address) { return contains(held_, address, &host::EgressAddress::address); });
  try {
    is_configured_ = false;
    host::configure_egress_links(routing_, held_);
    is_configured_ = true;
    last_error_.clear();
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
}

// An address may have gone while its flows were on their way.
void EgressController::announce(const std::set<host::EgressAddress>& ready) {
  follow_zone();
  std::map<IpAddress, host::Link> links;
  for (const host::EgressAddress& each : ready) {
    const auto link =
        each.is_on_uplink() ? routing_.link(zone_.uplink.peek().bridge) : routing_.link(each.link);
    if (link && link->is_ethernet && held_.contains(each)) links[each.address] = *link;
  }
  announcer_.hold(links);
}

void EgressController::report_unreachable() {
  std::vector<Subnet> networks;
  const host::Uplink& uplink = zone_.uplink.peek();
  const auto is_dead = [](const std::optional<host::Link>& link) { return !link || !link->has_carrier; };
  try {
    for (const Family family : is_assignable() ? zone_.config.plan.families() : std::vector<Family>()) {
      if (datapath_misses_ >= kDatapathMissesToYield) {
        networks.push_back(Subnet::everything(family));
        continue;
      }
      if (uplink.is_bridged() && is_dead(routing_.link(uplink.name)))
        networks.push_back(uplink.address[family]->network());
      for (const auto& [network, link] : uplink.other_networks) {
        if (network.family() == family && is_dead(routing_.link(link))) networks.push_back(network);
      }
    }
    zone_.feature<network::Gateway>().unreachable_networks.set(std::move(networks));
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
}

Task<> EgressController::watch_datapath() {
  std::optional<host::OpenFlowChannel> channel;
  for (;;) {
    if (!is_assignable()) {
      channel.reset();
      datapath_misses_ = 0;
      co_await reconciler_.progress().until([this] { return is_assignable(); });
    }
    const Deadline next = after(kDatapathInterval);
    const int before = datapath_misses_;
    try {
      if (!channel) co_await channel.emplace(loop_).open(options_.bridge_socket("br-int"), next);
      co_await channel->carry_out(std::string(), next);
      datapath_misses_ = 0;
      datapath_error_.clear();
    } catch (const Error&) {
      channel.reset();
      datapath_misses_ = std::min(datapath_misses_ + 1, kDatapathMissesToYield);
      if (datapath_misses_ == kDatapathMissesToYield) datapath_error_.report("ovs-vswitchd does not answer");
    }
    if (datapath_misses_ != before) report_unreachable();
    co_await loop_.sleep(next - Clock::now());
  }
}

}  // namespace ovenbird::node
