#include "node/flows/drop_tap.hpp"

#include "base/error.hpp"

namespace ovenbird::node {
namespace {

constexpr auto kSwitchTimeout = 60s;
constexpr auto kMeterInterval = 500ms;

}  // namespace

DropTap::DropTap(Loop& loop, std::string socket_path, std::function<void(const DroppedPacket&)> on_drop,
                 std::function<void(std::uint64_t)> on_skipped)
    : loop_(loop),
      socket_path_(std::move(socket_path)),
      on_drop_(std::move(on_drop)),
      on_skipped_(std::move(on_skipped)) {
  loop.spawn(run());
}

// Writes have a connection of their own, so that one never waits for a switch that waits for us to read.
Task<> DropTap::run() {
  for (;;) {
    const auto channel = std::make_shared<host::OpenFlowChannel>(loop_);
    try {
      host::OpenFlowChannel control(loop_);
      co_await control.open(socket_path_, after(kSwitchTimeout));
      co_await channel->open(socket_path_, after(kSwitchTimeout));
      co_await channel->send(subscribe_to_drops());
      is_connected_ = true;
      is_installed_ = false;
      loop_.spawn(receive(channel));
      co_await keep_up(control);
    } catch (const Error& error) {
      log::debug("OpenFlow: {}", error.what());
    }
    channel->close();
    co_await news_.until([this] { return !is_connected_; });
    outgoing_.clear();
    co_await loop_.sleep(problem().empty() ? 100ms : 10s);
  }
}

Task<> DropTap::receive(std::shared_ptr<host::OpenFlowChannel> channel) {
  try {
    for (;;) {
      const std::string message = co_await channel->receive();
      on_message(message);
    }
  } catch (const Error& error) {
    log::debug("OpenFlow: {}", error.what());
  }
  is_connected_ = false;
  news_.notify();
}

void DropTap::on_message(std::string_view message) {
  host::visit_flow_updates(message, [this](const host::FlowUpdate& flow) {
    outgoing_ += amend(flow);
    // ovn-controller removes every flow and meter when it connects.
    if (is_table_emptied(flow)) is_installed_ = false;
  });
  if (host::type_of(message) == host::MessageType::packet_in) {
    ++tally_.received;
    if (read_meters_at_ == kNever) {
      read_meters_at_ = after(kMeterInterval);
      news_.notify();
    }
  }
  if (const auto copy = DropCopy::parse(message)) {
    on_drop_(copy->packet);
    if (!copy->is_throttled) {
      for (const Flood& flood : floods_.count(copy->packet, Clock::now()))
        outgoing_ += throttle(flood, throttles_++);
    }
  }
  if (!outgoing_.empty() || !is_installed_) news_.notify();
}

Task<> DropTap::keep_up(host::OpenFlowChannel& control) {
  while (is_connected_) {
    if (!is_installed_) {
      co_await install(control);
    } else if (!outgoing_.empty()) {
      const bool accepted = co_await control.carry_out(std::exchange(outgoing_, {}), after(kSwitchTimeout));
      if (!accepted) log::warning("Open vSwitch refuses a flow for recording drops");
    } else if (Clock::now() >= read_meters_at_) {
      co_await read_meters(control);
    } else {
      // Open vSwitch closes a connection that leaves its echo unanswered for a minute.
      const Deadline keep_alive = after(20s);
      co_await news_.wait(std::min(read_meters_at_, keep_alive));
      if (Clock::now() >= keep_alive) read_meters_at_ = keep_alive;
    }
  }
}

Task<> DropTap::install(host::OpenFlowChannel& control) {
  is_installed_ = true;
  const bool has_meters = co_await control.carry_out(reset_drop_meters(), after(kSwitchTimeout));
  if (!has_meters) {
    last_error_.report("Open vSwitch refuses the meters; its datapath may have none");
    throw Error(problem());
  }
  tally_ = {};
  outgoing_.insert(0, add_drop_flows());
  last_error_.clear();
}

// Only while drops come. What the meters had passed by the last reading has arrived by now, or is lost in a
// full queue.
Task<> DropTap::read_meters(host::OpenFlowChannel& control) {
  std::vector<host::MeterCounts> meters;
  const std::function<void(std::string_view)> collect = [&](std::string_view reply) {
    append(meters, host::MeterCounts::parse(reply));
  };
  co_await control.carry_out(host::MeterCounts::request(), after(kSwitchTimeout), collect);
  const std::optional<host::MeterCounts> now = sum_drop_meters(meters);
  read_meters_at_ = kNever;
  if (!now || now->dropped < tally_.meters.dropped) {
    is_installed_ = false;
    co_return;
  }
  const host::MeterCounts before = std::exchange(tally_.meters, *now);
  const std::uint64_t passed = before.offered - before.dropped;
  const std::uint64_t lost = passed - std::min(passed, tally_.received + tally_.lost);
  tally_.lost += lost;
  if (const std::uint64_t skipped = now->dropped - before.dropped + lost; skipped > 0) on_skipped_(skipped);
  if (now->offered != before.offered) read_meters_at_ = after(kMeterInterval);
}

}  // namespace ovenbird::node
