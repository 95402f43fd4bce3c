#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/loop.hpp"

namespace ovenbird::host {

// The OpenFlow side of one bridge. It holds an idle connection to it, because the database does not show
// whether ovs-vswitchd is running, nor that it has restarted and lost its flows.
class BridgeFlows {
 public:
  BridgeFlows(Loop& loop, std::string socket_path, std::function<void()> on_change);

  // 0 while ovs-vswitchd does not serve the bridge, and a new number each time that it starts to.
  std::uint64_t session() const { return session_; }

  // Makes the bridge hold exactly these flows, changing only those that differ, in one atomic bundle.
  Task<> replace(std::string flows);

 private:
  Task<> run();
  Task<> stay_connected();

  Loop& loop_;
  std::string socket_path_;
  std::function<void()> on_change_;
  std::uint64_t session_ = 0;
  std::uint64_t sessions_ = 0;
};

}  // namespace ovenbird::host
