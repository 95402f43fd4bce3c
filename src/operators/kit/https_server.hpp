#pragma once

#include "base/loop.hpp"
#include "base/transport.hpp"
#include "operators/kit/authority.hpp"

namespace ovenbird::operators {

// Answers each request's body with JSON, one request to a connection. It has to live as long as its loop
// runs.
class HttpsServer {
 public:
  // An Error is answered with the status 500.
  using Handler = std::function<Task<std::string>(std::string body)>;

  HttpsServer(Loop& loop, const SocketAddress& address, Handler handler);
  ~HttpsServer();

  // Until it has one, every handshake fails.
  void present(const KeyPair& certificate);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace ovenbird::operators
