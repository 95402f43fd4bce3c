#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/loop.hpp"

namespace ovenbird::host {

// An OpenFlow 1.4 connection to one bridge, made again whenever it ends. The database does not show whether
// ovs-vswitchd is running, nor that it has restarted and lost its flows.
class OpenFlowSession {
 public:
  // `request` is sent on each connection. `on_news` is called when one begins or ends, and for each reply.
  OpenFlowSession(Loop& loop, std::string socket_path, std::string request, std::function<void()> on_news);

  // 0 while ovs-vswitchd does not serve the bridge, and a new number each time that it starts to.
  std::uint64_t number() const { return number_; }
  // The bridge, as ovs-ofctl wants it.
  std::string target() const { return "unix:" + socket_path_; }

 private:
  Task<> run();
  Task<> stay_connected();

  Loop& loop_;
  std::string socket_path_;
  std::string request_;
  std::function<void()> on_news_;
  std::uint64_t number_ = 0;
  std::uint64_t sessions_ = 0;
};

}  // namespace ovenbird::host
