#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/transport.hpp"

namespace ovenbird::support {

// A program that runs until this is destroyed, or the test's process dies.
class Daemon {
 public:
  // Returns once `is_ready` holds; an Error from it counts as no. Output is appended to the log.
  Daemon(std::vector<std::string> arguments, const std::string& log, const std::function<bool()>& is_ready);
  Daemon(const Daemon&) = delete;
  ~Daemon();

  void signal(int number) const;

 private:
  pid_t pid_;
};

// Passes TCP connections on to a server, and breaks them on request. It has a thread of its own.
class Relay {
 public:
  Relay(const SocketAddress& listen, const SocketAddress& server);
  ~Relay();

  // The connections of this moment stay open and carry nothing more, as after a firewall lost their state.
  void silence();
  // While it is down, every connection is closed.
  void set_down(bool down);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovenbird::support
