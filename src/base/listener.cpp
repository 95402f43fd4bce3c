#include "base/listener.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/error.hpp"

namespace ovenbird {

using asio::ip::tcp;

struct TcpListener::State {
  Loop& loop;
  tcp::acceptor acceptor;
  Handler handler;
  int connections = 0;
};

namespace {

constexpr int kMaxConnections = 64;
constexpr auto kRequestTimeout = 5s;

Task<> serve(std::shared_ptr<TcpListener::State> server, std::shared_ptr<tcp::socket> socket) {
  asio::steady_timer timeout(server->loop.context(), kRequestTimeout);
  timeout.async_wait([socket](boost::system::error_code cancelled) {
    if (!cancelled) socket->close();
  });
  co_await server->handler(*socket);
  --server->connections;
}

Task<> accept(std::shared_ptr<TcpListener::State> server) {
  while (server->acceptor.is_open()) {
    boost::system::error_code error;
    auto socket = std::make_shared<tcp::socket>(server->loop.context());
    co_await server->acceptor.async_accept(*socket, asio::redirect_error(asio::use_awaitable, error));
    if (error) {
      co_await server->loop.sleep(100ms);
    } else if (server->connections < kMaxConnections) {
      ++server->connections;
      server->loop.spawn(serve(server, std::move(socket)));
    }
  }
}

}  // namespace

TcpListener::TcpListener(Loop& loop, const SocketAddress& address, Handler handler)
    : state_(std::make_shared<State>(loop, tcp::acceptor(loop.context()), std::move(handler))) {
  tcp::acceptor& acceptor = state_->acceptor;
  tcp::endpoint endpoint(asio::ip::make_address(address.address.str()), address.port);
  try {
    boost::system::error_code no_ipv6;
    if (address.address == IpAddress(Family::v6) && acceptor.open(tcp::v6(), no_ipv6)) {
      endpoint = tcp::endpoint(tcp::v4(), address.port);
    }
    if (!acceptor.is_open()) acceptor.open(endpoint.protocol());
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind(endpoint);
    acceptor.listen();
  } catch (const boost::system::system_error& error) {
    fail("cannot listen on {}: {}", address.str(), error.code().message());
  }
  loop.spawn(accept(state_));
}

TcpListener::~TcpListener() {
  boost::system::error_code ignored;
  std::ignore = state_->acceptor.close(ignored);
}

}  // namespace ovenbird
