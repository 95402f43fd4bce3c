#include "base/http_server.hpp"

#include "base/error.hpp"
#include "base/loop.hpp"
#include "base/metrics.hpp"
// After loop.hpp: see task.hpp.
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace ovenbird {

namespace http = boost::beast::http;
using asio::ip::tcp;

struct HttpServer::State {
  Loop& loop;
  tcp::acceptor acceptor;
  Handler handler;
  int connections = 0;
};

namespace {

// Anyone who can reach the node can connect, so both are bounded. The parser bounds a header at 8 KiB.
constexpr int kMaxConnections = 64;
constexpr auto kRequestTimeout = 5s;

std::string render(const HttpReply& reply, bool with_body) {
  const auto reason = http::obsolete_reason(http::int_to_status(reply.status));
  std::string out =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n",
                  reply.status, std::string(reason), reply.content_type, reply.body.size());
  for (const auto& [name, value] : reply.headers) out += fmt::format("{}: {}\r\n", name, value);
  return out + "\r\n" + (with_body ? reply.body : "");
}

Task<> answer(HttpServer::State& server, tcp::socket& socket) {
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  http::request_parser<http::empty_body> parser;
  std::string received;
  std::array<char, 2048> chunk{};
  while (!parser.is_header_done()) {
    const std::size_t count = co_await socket.async_read_some(asio::buffer(chunk), token);
    if (error) co_return;
    received.append(chunk.data(), count);
    received.erase(0, parser.put(asio::buffer(received), error));
    if (error && error != http::error::need_more) co_return;
  }
  if (!server.handler) co_return;
  const std::string target(parser.get().target());
  const std::string reply =
      render(server.handler(target.substr(0, target.find('?'))), parser.get().method() != http::verb::head);
  co_await asio::async_write(socket, asio::buffer(reply), token);
}

Task<> serve(std::shared_ptr<HttpServer::State> server, std::shared_ptr<tcp::socket> socket) {
  asio::steady_timer timeout(server->loop.context(), kRequestTimeout);
  timeout.async_wait([socket](boost::system::error_code cancelled) {
    if (!cancelled) socket->close();
  });
  co_await answer(*server, *socket);
  --server->connections;
}

Task<> accept(std::shared_ptr<HttpServer::State> server) {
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

HttpServer::HttpServer(Loop& loop, const SocketAddress& address, Handler handler)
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

HttpServer::~HttpServer() {
  state_->handler = nullptr;
  boost::system::error_code ignored;
  std::ignore = state_->acceptor.close(ignored);
}

HttpServer::Handler health_handler(std::function<std::string()> not_ready) {
  return [not_ready = std::move(not_ready)](std::string_view path) -> HttpReply {
    if (path == "/healthz") return {.body = "ok\n"};
    if (path == "/metrics") {
      Gauge("ovenbird_ready", "1 while /readyz passes.", {}).set(not_ready().empty() ? 1 : 0);
      return {.body = render_metrics(), .content_type = "text/plain; version=0.0.4"};
    }
    if (path != "/readyz") return {.status = 404, .body = "try /healthz, /readyz or /metrics\n"};
    const std::string reason = not_ready();
    return reason.empty() ? HttpReply{.body = "ok\n"} : HttpReply{.status = 503, .body = reason + "\n"};
  };
}

}  // namespace ovenbird
