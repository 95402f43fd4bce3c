#include "node/workarounds/flow_loss_detector.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "host/control_socket.hpp"

namespace ovenbird::node {
namespace {

// For a bridge that was empty from the start, whose flows ovn-controller may still be working out.
constexpr auto kFirstFlowsTimeout = 30s;
// Every deleted pod removes a flow, so checks are rate-limited.
constexpr auto kShortestFlushCheck = 1s;

constexpr host::FlowMonitor kMonitorFirstTable{.flags = host::FlowMonitor::kRemoved, .table = 0};

// It looks for one particular flow, since ovn-controller still adds new pods' flows to a flushed bridge.
bool has_flows(const std::string& bridge) {
  return run_command({.arguments = {"ovs-ofctl", "--no-names", "dump-flows", bridge, "table=0,cookie=0/-1"}})
      .contains("priority=0 actions=");
}

}  // namespace

FlowLossDetector::FlowLossDetector(Loop& loop, std::string ovs_run_dir)
    : loop_(loop),
      ovs_run_dir_(std::move(ovs_run_dir)),
      work_(loop),
      session_(loop, ovs_run_dir_ + "/br-int.mgmt", kMonitorFirstTable, [this] { work_.pull(); }) {
  loop.spawn(run());
}

Task<> FlowLossDetector::run() {
  const std::string bridge = session_.target();
  std::uint64_t session = 0;
  Deadline due = kNever;
  bool settled = false;
  for (;;) {
    co_await work_.wait(settled ? kNever : after(kShortestFlushCheck));
    if (std::exchange(session, session_.number()) != session_.number()) due = after(kFirstFlowsTimeout);
    try {
      settled = true;
      if (session != 0) co_await loop_.offload([&] { settled = has_flows(bridge); });
      if (settled) {
        due = Clock::now();
      } else if (session == session_.number() && Clock::now() >= due) {
        log::warning("br-int has lost its flows, so ovn-controller is made to install them again");
        const Command reconnect{.arguments = {"ovs-appctl", "--target",
                                              host::control_socket(ovs_run_dir_, "ovs-vswitchd"),
                                              "bridge/reconnect", "br-int"}};
        due = after(kFirstFlowsTimeout);
        co_await loop_.offload([&reconnect] { run_command(reconnect); });
      }
      last_error_.clear();
    } catch (const Error& error) {
      settled = false;
      last_error_.report(error.what());
    }
    if (settled) co_await loop_.sleep(kShortestFlushCheck);
  }
}

}  // namespace ovenbird::node
