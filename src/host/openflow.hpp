#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/loop.hpp"
#include "base/stream.hpp"
#include "host/openflow_messages.hpp"

namespace ovenbird::host {

// One OpenFlow 1.4 connection to a bridge. Its end, and a deadline that passes, are an Error.
class OpenFlowChannel {
 public:
  explicit OpenFlowChannel(Loop& loop) : stream_(loop) {}

  Task<> open(std::string socket_path, Deadline deadline = kNever);
  Task<> send(std::string message) { return stream_.write(std::move(message)); }
  // The next message. Requests for an echo are answered on the way.
  Task<std::string> receive();
  // Fails the calls in progress, and later ones.
  void close() { stream_.close(); }
  // Sends the message, if any, and waits until the switch is through with it. False when it is refused.
  Task<bool> carry_out(std::string message, Deadline deadline,
                       std::function<void(std::string_view)> on_reply = {});

 private:
  Stream stream_;
  std::string received_;
};

// A connection to one bridge, made again whenever it ends. The database does not show whether
// ovs-vswitchd is running, nor that it has restarted and lost its flows.
class OpenFlowSession {
 public:
  // `on_news` is called when a connection begins or ends, and when a monitored flow changes.
  OpenFlowSession(Loop& loop, std::string socket_path, const FlowMonitor& monitor,
                  std::function<void()> on_news);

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
