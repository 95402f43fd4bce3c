#include "cluster/reachability.hpp"

#include "base/containers.hpp"
#include "base/log.hpp"
#include "host/routing.hpp"

namespace ovenbird::cluster {
namespace {

// Before the API server is asked, and again after it has answered.
constexpr int kConfirmingMisses = 2;

}  // namespace

Reachability::Reachability(kube::Client& client, const network::ProbeConfig& config,
                           std::function<void()> on_change)
    : client_(client),
      config_(config),
      on_change_(std::move(on_change)),
      prober_(config.port),
      hosts_changed_(client.loop()) {
  if (config.timeout > 0ms) client.loop().spawn(run());
}

void Reachability::set_hosts(std::set<IpAddress> hosts) {
  if (hosts == hosts_) return;
  others_ = hosts_ = std::move(hosts);
  for (const host::Address& own : host::Routing().addresses()) others_.erase(own.subnet.address);
  std::erase_if(states_, [this](const auto& entry) { return !hosts_.contains(entry.first); });
  hosts_changed_.notify();
}

ProbeState Reachability::of(const IpAddress& host) const {
  if (config_.timeout == 0ms) return ProbeState::up;
  const State* state = lookup(states_, host);
  return state != nullptr ? state->reach : ProbeState::unknown;
}

Task<> Reachability::run() {
  for (;;) {
    if (hosts_.empty()) prober_.probe({});
    co_await hosts_changed_.until([this] { return !hosts_.empty(); });
    prober_.probe(hosts_);
    for (const IpAddress& host : hosts_) {
      State& state = states_[host];
      const ProbeState reach = judge(host, state);
      if (std::exchange(state.reach, reach) != reach) on_change_();
    }
    co_await client_.loop().sleep(config_.interval());
  }
}

ProbeState Reachability::judge(const IpAddress& host, State& state) {
  const int misses = prober_.misses(host);
  if (misses < kConfirmingMisses) {
    state.witnessed_at.reset();
    return prober_.has_answered(host) ? ProbeState::up : state.reach;
  }
  if (!state.witnessed_at) {
    if (!std::exchange(asking_api_, true)) client_.loop().spawn(ask_api());
    return state.reach;
  }
  if (state.reach == ProbeState::down ||
      misses < std::max(network::ProbeConfig::kMissesToMove, *state.witnessed_at + kConfirmingMisses))
    return state.reach;
  // An answer of the API server proves nothing if it runs on this host.
  const auto answers = [this](const IpAddress& other) { return prober_.misses(other) < kConfirmingMisses; };
  if (others_.size() > 1 && std::ranges::none_of(others_, answers)) {
    state.witnessed_at = misses;
    return state.reach;
  }
  log::warning("{} does not answer probes on port {}", host, config_.port);
  return ProbeState::down;
}

Task<> Reachability::ask_api() {
  const bool answered = co_await client_.answers(5s);
  asking_api_ = false;
  if (!answered) co_return;
  for (auto& [host, state] : states_) {
    const int misses = prober_.misses(host);
    if (misses >= kConfirmingMisses && !state.witnessed_at) state.witnessed_at = misses;
  }
}

}  // namespace ovenbird::cluster
