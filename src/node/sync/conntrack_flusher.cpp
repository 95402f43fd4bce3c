#include "node/sync/conntrack_flusher.hpp"

#include "base/error.hpp"
#include "host/openflow.hpp"

namespace ovenbird::node {
namespace {

// The datapath goes on using cached flows for a while after the rules have changed, and a busy client gets
// its old NAT back from those. Open vSwitch keeps that while under 2 s by caching less.
constexpr auto kUsualLag = 100ms;
constexpr auto kLongestLag = 2s;
constexpr auto kFlushTimeout = 30s;

}  // namespace

ConntrackFlusher::ConntrackFlusher(Loop& loop, std::string bridge_socket, const ovsdb::Database& northbound,
                                   Barrier& barrier, Signal& progress)
    : loop_(loop),
      bridge_socket_(std::move(bridge_socket)),
      northbound_(northbound),
      barrier_(barrier),
      progress_(progress),
      work_(loop) {
  loop.spawn(run());
}

void ConntrackFlusher::flush(const host::FlowPattern& pattern) {
  waiting_.insert(pattern);
  work_.pull();
}

Task<> ConntrackFlusher::run() {
  for (;;) {
    co_await work_.wait();
    Patterns patterns = host::fewer_patterns(std::exchange(waiting_, {}));
    const std::uint64_t revision = northbound_.revision();
    co_await progress_.until([&] { return northbound_.reached(revision); });
    // A start that found every row in place has left nothing stale.
    if (!northbound_.has_written()) continue;
    const std::int64_t number = barrier_.raise();
    co_await progress_.until([&] { return barrier_.passed(number); });
    // Side by side, so that a large change does not hold up the next.
    loop_.spawn(flush_twice(std::move(patterns)));
  }
}

Task<> ConntrackFlusher::flush_twice(Patterns patterns) {
  co_await loop_.sleep(kUsualLag);
  const bool first = co_await flush_now(patterns);
  co_await loop_.sleep(kLongestLag);
  const bool second = first && co_await flush_now(patterns);
  if (second) co_return;
  waiting_.merge(patterns);
  work_.pull();
}

// One at a time: each has ovs-vswitchd walk its whole table, and it does its other work in between.
Task<bool> ConntrackFlusher::flush_now(const Patterns& patterns) {
  try {
    host::OpenFlowChannel channel(loop_);
    co_await channel.open(bridge_socket_, after(kFlushTimeout));
    bool refused = false;
    for (const host::FlowPattern& pattern : patterns) {
      const bool accepted = co_await channel.carry_out(host::flush_message(pattern), after(kFlushTimeout));
      refused |= !accepted;
    }
    if (refused)
      last_error_.report("Open vSwitch refuses to flush by address, as it does before version 3.1");
    if (!refused) last_error_.clear();
    co_return true;
  } catch (const Error& error) {
    last_error_.report(error.what());
    co_return false;
  }
}

}  // namespace ovenbird::node
