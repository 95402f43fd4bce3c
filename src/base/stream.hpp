#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/loop.hpp"
#include "base/transport.hpp"

namespace ovenbird {

// A connected socket. One task may read while another writes. A failure is an Error.
class Stream {
 public:
  explicit Stream(Loop& loop);
  Stream(Stream&&) noexcept;
  ~Stream();

  Task<> connect(std::string unix_path);
  Task<> connect(SocketAddress address);
  // Each read and each write is then one datagram.
  Task<> connect_udp(SocketAddress address);

  // The next bytes, valid until the next call; none at the end of the stream.
  Task<std::string_view> read();
  // Reads one byte, and gives the descriptor that was sent along with it, if any.
  Task<Fd> read_descriptor();
  Task<> write(std::string data);
  // Fails the calls in progress, and later ones.
  void close();
  void close_at(Deadline deadline);

 private:
  friend class UnixListener;
  struct State;
  std::shared_ptr<State> state_;
};

// A Unix socket that only this process's user, and root, may connect to.
class UnixListener {
 public:
  // Replaces a socket that is already at the path.
  UnixListener(Loop& loop, const std::string& path);
  ~UnixListener();

  Task<Stream> accept();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Calls `on_readable` whenever there is something to read from `fd`, for as long as the loop runs.
void watch_descriptor(Loop& loop, int fd, std::function<void()> on_readable);

}  // namespace ovenbird
