#include "host/bridge_flows.hpp"

#include "base/process.hpp"

namespace ovenbird::host {

Task<> BridgeFlows::replace(std::string flows) {
  const Command command{
      .arguments = {"ovs-ofctl", "--no-names", "--bundle", "replace-flows", session_.target(), "-"},
      .input = std::move(flows)};
  co_await loop_.offload([&command] { run_command(command); });
}

}  // namespace ovenbird::host
