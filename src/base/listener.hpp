#pragma once

#include "base/loop.hpp"
#include "base/transport.hpp"
// After loop.hpp: see task.hpp.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace ovenbird {

// Accepts short connections. Anyone may connect, so their number and their time are bounded. It may be
// destroyed while the loop runs.
class TcpListener {
 public:
  using Handler = std::function<Task<>(asio::ip::tcp::socket&)>;

  // The unspecified IPv6 address stands for every address of both families.
  TcpListener(Loop& loop, const SocketAddress& address, Handler handler);
  TcpListener(const TcpListener&) = delete;
  ~TcpListener();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace ovenbird
