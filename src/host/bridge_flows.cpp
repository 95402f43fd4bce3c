#include "host/bridge_flows.hpp"

#include "base/process.hpp"

namespace ovenbird::host {

using namespace std::string_view_literals;

constexpr std::string_view kMonitorEverything =
    "\x05\x12\x00\x28\x00\x00\x00\x01"                  // A multipart request of 40 bytes,
    "\x00\x10\x00\x00\x00\x00\x00\x00"                  // for a flow monitor:
    "\x00\x00\x00\x01\xff\xff\xff\xff\xff\xff\xff\xff"  // its id, any port, any group,
    "\x00\x0e\xff\x00"                                  // added, removed and changed flows, in all tables,
    "\x00\x01\x00\x04\x00\x00\x00\x00"sv;               // with an empty match.

BridgeFlows::BridgeFlows(Loop& loop, std::string socket_path, std::function<void()> on_change)
    : loop_(loop),
      session_(loop, std::move(socket_path), std::string(kMonitorEverything), std::move(on_change)) {}

Task<> BridgeFlows::replace(std::string flows) {
  const Command command{
      .arguments = {"ovs-ofctl", "--no-names", "--bundle", "replace-flows", session_.target(), "-"},
      .input = std::move(flows)};
  co_await loop_.offload([&command] { run_command(command); });
}

}  // namespace ovenbird::host
