#pragma once

#include <deque>

#include "base/metrics.hpp"
#include "ovsdb/database.hpp"

namespace ovenbird::node {

// The changes that are on their way into the databases, and how long each takes.
class PendingWrites {
 public:
  using Databases = std::array<const ovsdb::Database*, 3>;

  explicit PendingWrites(const Databases& databases) : databases_(databases) {}

  void on_event();
  void on_compiled();
  void on_commit();

  bool is_late() const { return !batches_.empty() && Clock::now() - batches_.front().first_event > 2s; }

 private:
  struct Batch {
    Deadline first_event;
    std::array<std::uint64_t, 3> revisions;
  };

  Databases databases_;
  std::optional<Deadline> first_event_;
  std::deque<Batch> batches_;
  Gauge depth_{"ovenbird_queue_depth", "Batches of changes that are not committed yet.", {}};
  Timing delay_{"ovenbird_event_to_commit_seconds", "From the first event of a batch to its commit.", {}};
};

}  // namespace ovenbird::node
