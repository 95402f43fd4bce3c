#include "operators/kit/https_server.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/listener.hpp"
// After those: see task.hpp.
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace ovenbird::operators {

namespace http = boost::beast::http;

struct HttpsServer::State {
  Handler handler;
  asio::ssl::context tls{asio::ssl::context::tls_server};
  std::optional<TcpListener> listener;
};

namespace {

// A review has an object twice, and the API server takes none over 3 MiB.
constexpr std::size_t kLargestRequest = 7 * kMebibyte;

Task<> answer(HttpsServer::State& server, asio::ip::tcp::socket& socket) {
  boost::system::error_code error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  asio::ssl::stream<asio::ip::tcp::socket&> stream(socket, server.tls);
  co_await stream.async_handshake(asio::ssl::stream_base::server, token);
  if (error) co_return;
  boost::beast::flat_buffer buffer;
  http::request_parser<http::string_body> parser;
  parser.body_limit(kLargestRequest);
  co_await http::async_read(stream, buffer, parser, token);
  if (error) co_return;

  http::response<http::string_body> reply;
  try {
    std::string body = co_await server.handler(std::move(parser.get().body()));
    reply.body() = std::move(body);
    reply.set(http::field::content_type, "application/json");
  } catch (const Error& failure) {
    reply.result(http::status::internal_server_error);
    reply.body() = failure.what();
  }
  reply.keep_alive(false);
  reply.prepare_payload();
  co_await http::async_write(stream, reply, token);
}

}  // namespace

HttpsServer::HttpsServer(Loop& loop, const SocketAddress& address, Handler handler)
    : state_(std::make_unique<State>(std::move(handler))) {
  SSL_CTX_set_min_proto_version(state_->tls.native_handle(), TLS1_2_VERSION);
  state_->listener.emplace(loop, address, [state = state_.get()](asio::ip::tcp::socket& socket) {
    return answer(*state, socket);
  });
}

HttpsServer::~HttpsServer() = default;

void HttpsServer::present(const KeyPair& certificate) {
  try {
    state_->tls.use_certificate_chain(asio::buffer(certificate.certificate));
    state_->tls.use_private_key(asio::buffer(certificate.key), asio::ssl::context::pem);
  } catch (const boost::system::system_error& error) {
    fail("the certificate cannot be used: {}", error.what());
  }
}

}  // namespace ovenbird::operators
