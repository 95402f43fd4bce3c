#include "node/flow_sweeper.hpp"

#include "base/error.hpp"

namespace ovenbird::node {
namespace {

// The datapath goes on using cached flows for a while after the rules have changed, and a busy client gets
// its old NAT back from those. That defeats ovn-controller's own flush, which comes at once. Open vSwitch
// keeps that while under 2 s by caching less.
constexpr auto kUsualLag = 100ms;
constexpr auto kLongestLag = 2s;

}  // namespace

FlowSweeper::FlowSweeper(Loop& loop, std::string bridge_socket, const ovsdb::Database& northbound,
                         Barrier& barrier, Signal& progress)
    : loop_(loop),
      bridge_socket_(std::move(bridge_socket)),
      northbound_(northbound),
      barrier_(barrier),
      progress_(progress),
      work_(loop),
      swept_(loop) {
  loop.spawn(run());
  loop.spawn(sweep_again());
}

void FlowSweeper::forget(const host::FlowPattern& pattern) {
  waiting_.insert(pattern);
  work_.pull();
}

Task<> FlowSweeper::run() {
  for (;;) {
    co_await work_.wait();
    Patterns patterns = std::exchange(waiting_, {});
    const std::uint64_t revision = northbound_.revision();
    co_await progress_.until([&] { return northbound_.reached(revision); });
    // A start that found every row in place has left nothing stale.
    if (!northbound_.has_written()) continue;
    const std::int64_t number = barrier_.raise();
    co_await progress_.until([&] { return barrier_.passed(number); });
    co_await loop_.sleep(kUsualLag);
    co_await sweep(patterns);
    swept_once_.emplace_back(after(kLongestLag), std::move(patterns));
    swept_.notify();
  }
}

Task<> FlowSweeper::sweep_again() {
  for (;;) {
    co_await swept_.until([this] { return !swept_once_.empty(); });
    co_await loop_.sleep(swept_once_.front().first - Clock::now());
    co_await sweep(swept_once_.front().second);
    swept_once_.pop_front();
  }
}

Task<> FlowSweeper::sweep(const Patterns& patterns) {
  try {
    co_await loop_.offload([&] {
      for (const host::FlowPattern& pattern : patterns) host::forget_switched_flows(bridge_socket_, pattern);
    });
    trouble_.clear();
  } catch (const Error& error) {
    trouble_.report(error.what());
  }
}

}  // namespace ovenbird::node
