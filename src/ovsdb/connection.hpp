#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/stream.hpp"
#include "ovsdb/framer.hpp"
#include "ovsdb/remote.hpp"

namespace ovenbird::ovsdb {

// One JSON-RPC session with an OVSDB server. It answers echo, probes a quiet server with its own, and closes
// when that goes unanswered. A closed Connection stays closed.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // It is given JSON text.
  using Reader = std::function<void(std::string_view)>;

  // `on_update` is given the parameters of each update2 notification.
  Connection(
      Loop& loop, Duration probe_interval, Reader on_update = [](std::string_view) {},
      std::function<void()> on_close = [] {});

  Task<> open(Remote remote);

  // `read_result` is called as the reply is read, so in order with the notifications around it.
  // An error reply, or a closed connection, is an Error.
  Task<> call(std::string_view method, std::string parameters, Reader read_result);

  void close(const std::string& reason);
  // Empty while it is open.
  const std::string& close_reason() const { return close_reason_; }
  // It closed because of what the server sent.
  bool met_unreadable() const { return met_unreadable_; }

 private:
  struct Call {
    Reader read_result;
    bool answered = false;
    std::string error;
  };

  static Task<> guard(std::shared_ptr<Connection> self, Task<> task);
  Task<> read_messages();
  Task<> write_messages();
  Task<> probe();
  void send(std::string message);
  void dispatch(std::string_view message);

  Loop& loop_;
  Duration probe_interval_;
  Reader on_update_;
  std::function<void()> on_close_;
  Stream stream_;
  Framer framer_;
  std::string outgoing_;
  Signal has_outgoing_;
  Signal progress_;
  std::map<std::int64_t, Call> calls_;
  std::int64_t last_id_ = 0;
  bool heard_ = false;
  bool met_unreadable_ = false;
  std::string close_reason_;
};

}  // namespace ovenbird::ovsdb
