#pragma once

#include <string>

#include "base/stream.hpp"

namespace ovenbird::node {

class CniHandler;

// The agent's end of the socket that ovenbird-cni calls. cni/protocol.hpp describes the exchange.
class CniServer {
 public:
  CniServer(Loop& loop, const std::string& path, CniHandler& handler);

 private:
  Task<> accept();
  Task<> serve(Stream stream);
  Task<std::string> answer(std::string message, Fd pod_namespace);

  Loop& loop_;
  UnixListener listener_;
  CniHandler& handler_;
};

}  // namespace ovenbird::node
