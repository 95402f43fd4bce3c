#include "base/http_server.hpp"

#include "base/error.hpp"
#include "base/listener.hpp"
// After that: see task.hpp.
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace ovenbird {

namespace http = boost::beast::http;
using asio::ip::tcp;

struct HttpServer::State {
  Handler handler;
  std::optional<TcpListener> listener;
};

namespace {

std::string render(const HttpReply& reply, bool with_body) {
  const auto reason = http::obsolete_reason(http::int_to_status(reply.status));
  std::string out =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n",
                  reply.status, std::string(reason), reply.content_type, reply.body.size());
  for (const auto& [name, value] : reply.headers) out += fmt::format("{}: {}\r\n", name, value);
  return out + "\r\n" + (with_body ? reply.body : "");
}

// The parser bounds a header at 8 KiB.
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

}  // namespace

HttpServer::HttpServer(Loop& loop, const SocketAddress& address, Handler handler)
    : state_(std::make_shared<State>(std::move(handler))) {
  state_->listener.emplace(loop, address,
                           [state = state_](tcp::socket& socket) { return answer(*state, socket); });
}

HttpServer::~HttpServer() {
  state_->handler = nullptr;
  state_->listener.reset();
}

}  // namespace ovenbird
