#include "node/workarounds/affinity_flows.hpp"

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace ovenbird::node {
namespace {

using namespace std::string_view_literals;

// A new connection with no affinity yet: reg9[6] == 0 in ovn-northd(8).
constexpr const char* kLearners = "ct_state=+new+trk,reg9=0/0x40";

// The same as OXM fields.
constexpr host::FlowMonitor kMonitorLearners{
    .flags = host::FlowMonitor::kAdded | host::FlowMonitor::kModified,
    .match =
        "\x00\x01\xd3\x08\x00\x00\x00\x21\x00\x00\x00\x21"
        "\x00\x01\x13\x08\x00\x00\x00\x00\x00\x00\x00\x40"sv};

// From "cookie=0x1, table=18, priority=100,... actions=learn(...)". Nothing for a flow that does more.
std::string with_resubmit(std::string_view flow) {
  const std::size_t actions = flow.find(" actions=learn(");
  const std::vector<std::string_view> fields = split(flow, ',');
  if (actions == std::string_view::npos || flow.find(')', actions) != flow.size() - 1) return {};
  if (!fields[0].starts_with("cookie=") || !fields[1].starts_with("table=")) return {};
  const auto table = parse_integer(fields[1].substr(fields[1].find('=') + 1), 0, 253);
  if (!table) return {};
  // With a mask the cookie is a condition, so a flow that has been replaced meanwhile is left alone.
  return fmt::format("{}/-1{},resubmit(,{})\n", fields[0], flow.substr(fields[0].size()), *table + 1);
}

void mend(const std::string& bridge) {
  const std::string flows =
      run_command({.arguments = {"ovs-ofctl", "--no-names", "--no-stats", "dump-flows", bridge, kLearners}});
  const std::string changes = join(split(flows, '\n'), "", with_resubmit);
  if (!changes.empty())
    run_command(
        {.arguments = {"ovs-ofctl", "--no-names", "--strict", "mod-flows", bridge, "-"}, .input = changes});
}

}  // namespace

AffinityFlows::AffinityFlows(Loop& loop, std::string socket_path)
    : loop_(loop),
      work_(loop),
      session_(loop, std::move(socket_path), kMonitorLearners, [this] { work_.pull(); }) {
  loop.spawn(run());
}

Task<> AffinityFlows::run() {
  const std::string bridge = session_.target();
  for (;;) {
    co_await work_.wait(last_error_.cause().empty() ? kNever : after(2s));
    try {
      if (session_.number() != 0) co_await loop_.offload([&bridge] { mend(bridge); });
      last_error_.clear();
    } catch (const Error& error) {
      last_error_.report(error.what());
    }
  }
}

}  // namespace ovenbird::node
