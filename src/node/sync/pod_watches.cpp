#include "node/sync/pod_watches.hpp"

#include "base/text.hpp"

namespace ovenbird::node {
namespace {

// After this, rules go in with the peers that are known, so that other changes wait no longer.
constexpr auto kLongestListing = 3s;
// The list of all pods takes longest, is needed most by denials, and is not asked for again soon.
constexpr auto kLongestListingOfAll = 30s;
// A watch that is no longer needed stays for longer the more it would cost to list again, as for a Job's next
// pod.
constexpr auto kStayPerPod = 10ms;
constexpr Duration kLongestStay = 5min;

kube::WatchOptions within(kube::WatchOptions options, const network::PodScope& scope) {
  options.name_space = scope.name_space.str();
  options.label_selector = scope.labels.str();
  return options;
}

}  // namespace

PodWatches::ScopeWatch::ScopeWatch(PodWatches& owner, const network::PodScope& scope)
    : feed(owner.pods_, scope),
      watch(owner.client_, kube::kPods, feed, within(owner.options_, scope)),
      asked_after(owner.followed_at_) {}

PodWatches::PodWatches(kube::Client& client, network::Model& zone, kube::WatchOptions options,
                       std::function<void()> on_overdue)
    : client_(client),
      pods_(zone.remote_pods),
      options_(std::move(options)),
      on_overdue_(std::move(on_overdue)),
      changed_(client.loop()) {
  options_.field_selector =
      fmt::format("spec.nodeName!=,spec.nodeName!={},{}", zone.config.name, network::kRunningPods);
  client.loop().spawn(run());
}

void PodWatches::follow() {
  if (std::exchange(followed_, pods_.revision()) != pods_.revision()) {
    std::set<network::PodScope> unwatched = pods_.scopes();
    for (ScopeWatch& each : open_) {
      const Duration stay = std::min<Duration>(kStayPerPod * each.feed.size(), kLongestStay);
      each.closes_at = unwatched.erase(each.feed.scope) > 0 ? kNever : std::min(each.closes_at, after(stay));
    }
    for (const network::PodScope& scope : unwatched) open_.emplace_back(*this, scope);
    missing_since_ = pods_.missing() == nullptr ? kNever : std::min(missing_since_, Clock::now());
    changed_.pull();
  }
  followed_at_ = Clock::now();
}

bool PodWatches::is_listing() const {
  if (pods_.missing() == nullptr) return false;
  const bool gets_all = *pods_.missing() == network::PodScope() && last_error().empty();
  return Clock::now() - missing_since_ < (gets_all ? kLongestListingOfAll : kLongestListing);
}

Task<> PodWatches::run() {
  for (;;) {
    co_await changed_.wait(std::min(close_unneeded(), pods_.missing() != nullptr ? after(250ms) : kNever));
    if (pods_.missing() != nullptr && !is_listing()) on_overdue_();
  }
}

Deadline PodWatches::close_unneeded() {
  stopping_.remove_if([](const ScopeWatch& each) { return each.watch.stopped(); });
  // Its pods may be needed until the watch that replaces it has them.
  const bool is_replaced =
      pods_.missing() == nullptr && std::ranges::all_of(open_, [](const ScopeWatch& each) {
        return each.closes_at != kNever || each.feed.is_listed();
      });
  // Copies that nobody needs must not pile up, whatever happens to the policies.
  std::size_t unneeded = 0;
  for (const ScopeWatch& each : open_) unneeded += each.closes_at != kNever ? each.feed.size() : 0;
  const std::size_t most_unneeded = pods_.peek().size() * (is_replaced ? 1 : 32);
  Deadline next = kNever;
  for (auto at = open_.begin(); at != open_.end();) {
    const auto each = at++;
    if (each->closes_at == kNever) continue;
    if (unneeded <= most_unneeded) {
      if (each->feed.is_listed() && !is_replaced) continue;
      if (each->closes_at > Clock::now()) {
        next = std::min(next, each->closes_at);
        continue;
      }
    }
    unneeded -= each->feed.size();
    each->watch.stop();
    each->feed.close();
    stopping_.splice(stopping_.end(), open_, each);
  }
  count_.set(open_.size());
  return stopping_.empty() ? next : std::min(next, after(10s));
}

std::string PodWatches::lag(Deadline arrival) const {
  const auto is_late = [&](const ScopeWatch& each) {
    return each.asked_after <= arrival && !each.feed.is_listed();
  };
  if (pods_.missing() == nullptr || std::ranges::none_of(open_, is_late)) return {};
  const std::string cause = last_error();
  return "the peers on other nodes are not known yet" + (cause.empty() ? "" : ": " + cause);
}

std::string PodWatches::last_error() const {
  for (const ScopeWatch& each : open_) {
    if (!each.watch.last_error().empty()) return each.watch.lag();
  }
  return {};
}

std::int64_t PodWatches::position() const {
  std::int64_t highest = 0;
  for (const ScopeWatch& each : open_)
    highest = std::max(highest, parse_integer(each.watch.position(), 0, INT64_MAX).value_or(0));
  return highest;
}

json::array PodWatches::describe() const {
  json::array all;
  for (const ScopeWatch& each : open_) {
    all.push_back({{"path", each.watch.path()},
                   {"resourceVersion", each.watch.position()},
                   {"pods", each.feed.size()}});
  }
  return all;
}

}  // namespace ovenbird::node
