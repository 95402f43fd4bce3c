#include "network/flows/flow_history.hpp"

namespace ovenbird::network {
namespace {

// Up to this many flows of one pod go only by their age.
constexpr std::size_t kFairShare = 32;

// Anyone outside can send from any address, so that goes to the account of whom it is sent to.
const FlowEnd& holder_of(const Flow& flow) {
  return flow.source.kind == FlowEnd::Kind::pod ? flow.source : flow.destination;
}

}  // namespace

void Timeline::add(Second now, std::uint32_t count) {
  if (count == 0 && spans_.back().count > 0) {
    spans_.back().last = std::max(now, last());
    return;
  }
  if (spans_.back().last < now) {
    const auto loss = [&](std::size_t at) {
      const FlowCount& newer = spans_[at + 1];
      return spans_[at].count == 0 ? -1.0 : (newer.last - spans_[at].first + 0.0) / (now - newer.last);
    };
    std::size_t merged = 0;
    for (std::size_t at = 1; at + 1 < spans_.size(); ++at) {
      if (loss(at) < loss(merged)) merged = at;
    }
    spans_[merged] += spans_[merged + 1];
    std::shift_left(spans_.begin() + merged + 1, spans_.end(), 1);
    spans_.back() = {};
  }
  spans_.back() += {now, now, std::max(count, 1U)};
}

FlowCount Timeline::since(Second start) const {
  FlowCount sum;
  for (const FlowCount& span : spans_) {
    if (span.last >= start) sum += span;
  }
  return sum;
}

void FlowHistory::add(const Flow& flow, Second now, std::uint32_t count) {
  flows_[flow].add(now, count);
  if (flows_.size() > capacity_) make_room();
}

void FlowHistory::collect(const FlowFilter& filter, Second start, FlowCounts& found) const {
  for (const auto& [flow, timeline] : flows_) {
    if (timeline.last() >= start && filter.matches(flow)) found[flow] += timeline.since(start);
  }
}

// An eighth at a time, so that the sorting is spread over many flows.
void FlowHistory::make_room() {
  struct Ranked {
    std::map<Flow, Timeline>::iterator entry;
    std::size_t rank = 0;
  };
  std::vector<Ranked> all;
  all.reserve(flows_.size());
  for (auto at = flows_.begin(); at != flows_.end(); ++at) all.push_back({at});
  std::ranges::stable_sort(all, std::greater(), [](const Ranked& each) { return each.entry->second.last(); });
  std::map<std::pair<Symbol, Symbol>, std::size_t> held;
  for (Ranked& each : all) {
    const FlowEnd& holder = holder_of(each.entry->first);
    each.rank = std::max(kFairShare, ++held[{holder.name_space, holder.name}]);
  }
  std::ranges::stable_sort(all, {}, &Ranked::rank);
  for (const Ranked& each : std::span(all).subspan(capacity_ - capacity_ / 8)) {
    forgotten_until_ = std::max(forgotten_until_, each.entry->second.last());
    flows_.erase(each.entry);
  }
}

}  // namespace ovenbird::network
