#pragma once

#include "network/flows/flow.hpp"

namespace ovenbird::network {

// Counts over time in a fixed space. The older they are, the wider the spans that they are merged into.
class Timeline {
 public:
  // A count of 0 only says that what was last added goes on.
  void add(Second now, std::uint32_t count);
  // All of a span counts if its end does.
  FlowCount since(Second start) const;
  Second last() const { return spans_.back().last; }

 private:
  // The oldest first. Those that are not in use yet are at the front.
  std::array<FlowCount, 8> spans_{};
};

// The most recent flows, up to a number. Where one pod has more than its share, it loses its own first.
class FlowHistory {
 public:
  explicit FlowHistory(std::size_t capacity) : capacity_(capacity) {}

  void add(const Flow& flow, Second now, std::uint32_t count);
  void collect(const FlowFilter& filter, Second start, FlowCounts& found) const;
  std::size_t size() const { return flows_.size(); }
  // The time of the newest flow that had to make room, or 0.
  Second forgotten_until() const { return forgotten_until_; }

 private:
  void make_room();

  std::size_t capacity_;
  std::map<Flow, Timeline> flows_;
  Second forgotten_until_ = 0;
};

}  // namespace ovenbird::network
