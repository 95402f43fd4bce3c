#include "node/egress_keeper.hpp"

namespace ovenbird::node {
namespace {

// Counted in questions, so that it does not add up while this process is held up. A restart takes fewer.
constexpr int kDatapathMissesToYield = 5;
constexpr auto kDatapathInterval = 1s;

}  // namespace

EgressKeeper::EgressKeeper(Loop& loop, const Options& options, Reconciler& reconciler)
    : loop_(loop),
      options_(options),
      reconciler_(reconciler),
      zone_(reconciler.zone()),
      fence_(loop, options.probes, reconciler),
      announcer_(loop, [this](const IpAddress& address) { fence_.on_rival(address); }) {
  loop.spawn(run());
  loop.spawn(watch_datapath());
}

void EgressKeeper::on_host_change() {
  host_changed_ = true;
  reconciler_.progress().notify();
}

bool EgressKeeper::is_assignable() const {
  const network::Node* self = zone_.nodes.find({.name = zone_.config().name});
  return self != nullptr && self->egress_assignable;
}

Task<> EgressKeeper::run() {
  for (;;) {
    const auto seen = std::pair(zone_.host_revision(), is_assignable());
    if (std::exchange(host_changed_, false)) is_configured_ = false;
    follow_zone();
    report_unreachable();
    co_await reconciler_.progress().until(
        [&] { return host_changed_ || std::pair(zone_.host_revision(), is_assignable()) != seen; },
        trouble_.cause().empty() ? kNever : after(1s));
  }
}

void EgressKeeper::follow_zone() {
  if (zone_.site() == nullptr) return;
  std::set<host::EgressAddress> held = zone_.held_egress_ips();
  if (is_configured_ && held == held_) return;
  held_ = std::move(held);
  announcer_.drop_unless([&](const IpAddress& address) {
    return std::ranges::find(held_, address, &host::EgressAddress::address) != held_.end();
  });
  try {
    is_configured_ = false;
    host::configure_egress_links(routing_, held_);
    is_configured_ = true;
    trouble_.clear();
  } catch (const Error& error) {
    trouble_.report(error.what());
  }
}

// An address may have gone while its flows were on their way.
void EgressKeeper::announce(const std::set<host::EgressAddress>& ready) {
  follow_zone();
  std::map<IpAddress, host::Link> links;
  for (const host::EgressAddress& each : ready) {
    const auto link = each.is_on_uplink() ? routing_.link(zone_.uplink().bridge) : routing_.link(each.link);
    if (link && link->is_ethernet && held_.contains(each)) links[each.address] = *link;
  }
  announcer_.hold(links);
}

void EgressKeeper::report_unreachable() {
  std::vector<Subnet> networks;
  const host::Uplink& uplink = zone_.uplink();
  const auto is_dead = [](const std::optional<host::Link>& link) { return !link || !link->has_carrier; };
  try {
    for (const Family family : is_assignable() ? zone_.config().plan.families() : std::vector<Family>()) {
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
    zone_.set_unreachable_networks(std::move(networks));
  } catch (const Error& error) {
    trouble_.report(error.what());
  }
}

Task<> EgressKeeper::watch_datapath() {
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
      datapath_trouble_.clear();
    } catch (const Error&) {
      channel.reset();
      datapath_misses_ = std::min(datapath_misses_ + 1, kDatapathMissesToYield);
      if (datapath_misses_ == kDatapathMissesToYield)
        datapath_trouble_.report("ovs-vswitchd does not answer");
    }
    if (datapath_misses_ != before) report_unreachable();
    co_await loop_.sleep(next - Clock::now());
  }
}

}  // namespace ovenbird::node
