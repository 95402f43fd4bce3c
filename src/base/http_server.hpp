#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/transport.hpp"

namespace ovenbird {

class Loop;

struct HttpReply {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers;
};

// Answers plain HTTP requests by their path, one to a connection. It may be destroyed while the loop runs.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(std::string_view path)>;

  // The unspecified IPv6 address stands for every address of both families.
  HttpServer(Loop& loop, const SocketAddress& address, Handler handler);
  ~HttpServer();

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace ovenbird
