#include "node/flows/flow_recorder.hpp"

namespace ovenbird::node {
namespace {

using network::current_second;

constexpr std::size_t kDropsKept = 3072;
constexpr std::size_t kAllowedKept = 16'384;
// Names are looked up for this long a batch at a time.
constexpr auto kBatchTime = 250ms;
// A connection that has ended stays in the table for at least ten seconds.
constexpr auto kHistoryInterval = 10s;
constexpr auto kFollowInterval = 1s;
// Reading the table takes at most one part in this many of the time.
constexpr int kScanPace = 10;

}  // namespace

FlowRecorder::FlowRecorder(const AgentContext& context)
    : AgentContext(context),
      pods_(context),
      causes_(zone_, reconciler_.northbound(), reconciler_.vswitch().replica()),
      drops_(kDropsKept),
      skipped_metric_("ovenbird_drops_skipped_total", "Dropped packets that came too fast to be recorded.",
                      {}),
      allowed_(kAllowedKept) {
  if (options_.records_drops) {
    const auto on_drop = [this](const DroppedPacket& packet) {
      ++pending_[packet];
      has_pending_.pull();
    };
    tap_.emplace(loop_, options_.bridge_socket("br-int"), on_drop,
                 std::bind_front(&FlowRecorder::skip, this));
    loop_.spawn(record_drops());
  }
  // Any pod may be an end of a connection, so a watch costs less than to keep asking.
  if (options_.records_allowed) zone_.remote_pods.need({}, +1);
  loop_.spawn(keep_scanning());
}

Task<> FlowRecorder::record_drops() {
  for (;;) {
    co_await has_pending_.wait();
    co_await explain_pending();
    co_await loop_.sleep(kBatchTime);
  }
}

Task<> FlowRecorder::explain_pending() {
  co_await explained_.until([this] { return !is_explaining_; });
  if (pending_.empty()) co_return;
  is_explaining_ = true;
  std::map<DroppedPacket, std::uint32_t> packets;
  std::vector<IpAddress> addresses;
  for (const auto& [copy, count] : std::exchange(pending_, {})) {
    const DroppedPacket packet = causes_.with_true_source(copy);
    packets[packet] += count;
    append(addresses,
           std::array{packet.seen.source, packet.seen.destination.address, packet.sent_to.address});
  }
  const network::AddressNames names =
      co_await pods_.names_of(std::move(addresses), PodFinder::Purpose::drops);
  const network::Second now = current_second();
  causes_.refresh();
  for (const auto& [packet, count] : packets) {
    const std::optional<ExplainedDrop> drop = causes_.explain(packet, names);
    if (!drop) continue;
    drops_.add(drop->flow, now, count);
    metrics_.add(drop->name_space, drop->flow.cause, count, now);
    on_flow(drop->flow, {now, now, count});
  }
  is_explaining_ = false;
  explained_.notify();
}

void FlowRecorder::skip(std::uint64_t count) {
  skipped_.add(current_second(), static_cast<std::uint32_t>(std::min<std::uint64_t>(count, UINT32_MAX)));
  skipped_metric_.increment(count);
  on_skipped(count);
}

void FlowRecorder::follow_connections(bool on) {
  if (std::exchange(is_following_, on) != on) scans_.notify();
}

Task<> FlowRecorder::keep_scanning() {
  for (;;) {
    const bool is_wanted = is_following_ || options_.records_allowed;
    const Deadline due = scan_began_ + (is_following_ ? kFollowInterval : kHistoryInterval);
    if (Clock::now() < due || is_scanning_) {
      co_await scans_.wait(is_scanning_ ? kNever : due);
    } else if (is_wanted) {
      co_await scan(Clock::now());
    } else {
      last_scan_ = {};
      scan_began_ = Deadline::min();
      co_await scans_.wait();
    }
  }
}

Task<> FlowRecorder::scan(Deadline asked_at) {
  co_await scans_.until([this] { return !is_scanning_; });
  if (scan_began_ >= asked_at) co_return;
  is_scanning_ = true;
  if (Clock::now() < next_scan_) co_await loop_.sleep(next_scan_ - Clock::now());
  co_await scan_now();
  is_scanning_ = false;
  scans_.notify();
}

Task<> FlowRecorder::scan_now() {
  scan_began_ = Clock::now();
  try {
    const AgentContext& context = *this;
    ConnectionScan found = co_await scan_connections(context, pods_, std::exchange(last_scan_.seen, {}));
    last_scan_ = std::move(found);
    scan_problem_.clear();
  } catch (const Error& error) {
    last_scan_ = {};
    scan_problem_ = fmt::format("its connection table cannot be read: {}", error.what());
  }
  next_scan_ = scan_began_ + std::min<Duration>(kScanPace * (Clock::now() - scan_began_), kHistoryInterval);
  const network::Second now = current_second();
  for (const auto& [flow, counts] : last_scan_.flows) {
    // A connection that stays open is counted once, but is recent for as long as it is there.
    if (options_.records_allowed) allowed_.add(flow, now, counts.fresh);
    if (counts.fresh > 0) on_flow(flow, {now, now, counts.fresh});
  }
}

FlowFindings FlowRecorder::find(const network::FlowFilter& filter, network::Second start) {
  FlowFindings found;
  const auto complete_since = [&](const network::FlowHistory& history) {
    const network::Second complete = std::max(started_, history.forgotten_until() + 1);
    return complete > start ? complete : 0;
  };
  if (filter.has_dropped) {
    drops_.collect(filter, start, found.flows);
    found.skipped = skipped_.since(start).count;
    if (tap_) found.drops_since = complete_since(drops_);
    found.problem = !tap_ ? "it does not record drops: the chart's flows.recordDrops is false"
                    : tap_->problem().empty() ? ""
                                              : "it cannot record drops: " + tap_->problem();
  }
  if (filter.has_allowed) {
    allowed_.collect(filter, start, found.flows);
    if (options_.records_allowed) found.allowed_since = complete_since(allowed_);
    const network::Second now = current_second();
    for (const auto& [flow, counts] : last_scan_.flows) {
      if (!filter.matches(flow)) continue;
      network::FlowCount& count = found.flows[flow];
      count = {count.count == 0 ? now : count.first, now, std::max(count.count, counts.all)};
    }
    found.omitted = last_scan_.omitted;
    if (!scan_problem_.empty()) found.problem = scan_problem_;
  }
  return found;
}

}  // namespace ovenbird::node
