#pragma once

#include <list>

#include "kube/watch.hpp"
#include "network/model/model.hpp"

namespace ovenbird::node {

// Keeps a watch for each scope of remote pods that the zone needs.
class PodWatches {
 public:
  // `options` are for every watch. `on_overdue` is called when is_listing() has ended by the clock.
  PodWatches(kube::Client& client, network::Model& zone, kube::WatchOptions options,
             std::function<void()> on_overdue);

  // After each compile.
  void follow();

  // Some peers are not known yet, but should be in a moment. A rule that went in now would cut them off.
  bool is_listing() const;
  // Why some peers are not known that were asked for by the time that a pod arrived, or nothing.
  std::string lag(Deadline arrival) const;
  // Why a watch is not running, or nothing.
  std::string last_error() const;

  // The highest resourceVersion that any of them has seen.
  std::int64_t position() const;
  // Each one's path, position and number of pods.
  json::array describe() const;

 private:
  struct ScopeWatch {
    ScopeWatch(PodWatches& owner, const network::PodScope& scope);

    network::PodFeed feed;
    kube::Watch watch;
    // What has asked for it came after this time.
    Deadline asked_after;
    Deadline closes_at = kNever;
  };

  Task<> run();
  // Returns when to look again.
  Deadline close_unneeded();

  kube::Client& client_;
  network::RemotePods& pods_;
  kube::WatchOptions options_;
  std::function<void()> on_overdue_;
  std::uint64_t followed_ = 0;
  Deadline followed_at_ = Deadline::min();
  Deadline missing_since_ = kNever;
  std::list<ScopeWatch> open_;
  std::list<ScopeWatch> stopping_;
  Trigger changed_;
  Gauge count_{"ovenbird_remote_pod_watches", "Watches on the pods of other nodes.", {}};
};

}  // namespace ovenbird::node
