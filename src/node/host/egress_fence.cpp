#include "node/host/egress_fence.hpp"

namespace ovenbird::node {
namespace {

constexpr std::size_t kMaxPeers = 4;
constexpr auto kApiTimeout = 2s;
constexpr auto kConfirmInterval = 500ms;

}  // namespace

EgressFence::EgressFence(Loop& loop, const network::ProbeConfig& config, Reconciler& reconciler)
    : loop_(loop),
      config_(config),
      reconciler_(reconciler),
      egress_ips_(reconciler.zone().feature<network::EgressIps>()),
      prober_(config.port),
      on_fenced_(loop) {
  if (config.timeout > 0ms) loop.spawn(watch_contact());
  loop.spawn(confirm());
}

void EgressFence::on_conflict(const IpAddress& address) { fence({address}, "another host has announced it"); }

// Reaching either the other nodes or the API server is enough: in the first case nothing is moved, and in the
// second the watch reports a move.
Task<> EgressFence::watch_contact() {
  constexpr int kLimit = network::ProbeConfig::kMissesToYield;
  for (;;) {
    if (egress_ips_.claims().empty()) {
      prober_.probe({});
      cut_off_ = false;
      co_await reconciler_.progress().until([this] { return !egress_ips_.claims().empty(); });
      api_silence_ = 0;
    }
    const std::set<IpAddress> peers = choose_peers();
    prober_.probe(peers);
    const int misses = misses_of_majority(peers);
    if (misses > 0 && !std::exchange(asking_api_, true)) loop_.spawn(ask_api());
    cut_off_ = misses >= kLimit && api_silence_ >= kLimit;
    if (cut_off_) fence(egress_ips_.claims(), "neither the other nodes nor the API server answer");
    api_silence_ = std::min(api_silence_ + 1, kLimit);
    co_await loop_.sleep(config_.interval());
  }
}

Task<> EgressFence::ask_api() {
  const bool answered = co_await reconciler_.client().answers(kApiTimeout);
  if (answered) api_silence_ = 0;
  asking_api_ = false;
}

// Spread over the list, since nodes with similar names tend to share a rack.
std::set<IpAddress> EgressFence::choose_peers() const {
  const network::Zone& zone = reconciler_.zone();
  std::vector<IpAddress> all;
  for (const auto& [key, node] : zone.nodes.peek()) {
    if (node.ready && !node.encap_ips.empty() && key.name != zone.config.name)
      all.push_back(node.encap_ips.front());
  }
  std::set<IpAddress> chosen;
  const std::size_t count = std::min(all.size(), kMaxPeers);
  for (std::size_t i = 0; i < count; ++i) chosen.insert(all[i * all.size() / count]);
  return chosen;
}

// This node counts towards the majority.
int EgressFence::misses_of_majority(const std::set<IpAddress>& peers) const {
  std::vector<int> misses = {0};
  for (const IpAddress& peer : peers) misses.push_back(prober_.misses(peer));
  std::ranges::sort(misses);
  return misses[misses.size() / 2];
}

void EgressFence::fence(const std::set<IpAddress>& addresses, std::string_view why) {
  const std::size_t before = fenced_.size();
  for (const IpAddress& address : addresses) {
    if (fenced_.insert(address).second)
      log::warning("no longer answering for the egress IP {}: {}", address, why);
  }
  if (fenced_.size() == before) return;
  egress_ips_.fenced.set(fenced_);
  on_fenced_.notify();
}

Task<> EgressFence::confirm() {
  for (;;) {
    co_await on_fenced_.until([this] { return !fenced_.empty(); });
    co_await loop_.sleep(kConfirmInterval);
    const std::set<IpAddress> asked_about = cut_off_ ? std::set<IpAddress>() : fenced_;
    std::set<IpAddress> confirmed;
    if (!asked_about.empty()) confirmed = co_await read_claims();
    const std::set<IpAddress> claims = egress_ips_.claims();
    const auto is_settled = [&](const IpAddress& address) {
      if (!claims.contains(address)) return true;
      if (cut_off_ || !asked_about.contains(address) || !confirmed.contains(address)) return false;
      log::info("the egress IP {} is still this node's", address);
      return true;
    };
    if (std::erase_if(fenced_, is_settled) > 0) egress_ips_.fenced.set(fenced_);
  }
}

// The watch may take a while to notice that its connection is dead.
Task<std::set<IpAddress>> EgressFence::read_claims() {
  std::set<IpAddress> claims;
  const kube::Request request{.path = network::kEgressIps.path(), .timeout = kApiTimeout};
  try {
    const std::string list = co_await reconciler_.client().send(request);
    kube::Store<network::EgressIp> objects;
    kube::WatchDecoder(objects).read_page(list, true);
    for (const auto& [key, egress] : objects.all()) {
      if (const auto* item = egress.item_on(reconciler_.zone().config.name)) claims.insert(item->address);
    }
  } catch (const Error& error) {
    log::debug("reading the EgressIP objects: {}", error.what());
  }
  co_return claims;
}

}  // namespace ovenbird::node
