#include "node/sync/pending_writes.hpp"

namespace ovenbird::node {
namespace {

// While a database is away, later batches merge into the last.
constexpr std::size_t kMaxBatches = 1000;

}  // namespace

void PendingWrites::on_event() {
  if (!first_event_) first_event_ = Clock::now();
}

void PendingWrites::on_compiled() {
  const std::optional<Deadline> first_event = std::exchange(first_event_, std::nullopt);
  if (!first_event) return;
  if (batches_.size() < kMaxBatches) batches_.push_back({*first_event});
  std::ranges::transform(databases_, batches_.back().revisions.begin(), &ovsdb::Database::revision);
  on_commit();
}

void PendingWrites::on_commit() {
  const auto has_reached = [](const ovsdb::Database* database, std::uint64_t revision) {
    return database->reached(revision);
  };
  while (!batches_.empty() && std::ranges::equal(databases_, batches_.front().revisions, has_reached)) {
    delay_.since(batches_.front().first_event);
    batches_.pop_front();
  }
  depth_.set(batches_.size());
}

}  // namespace ovenbird::node
