#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/http_server.hpp"
#include "base/log.hpp"
#include "network/entries.hpp"

namespace ovenbird::node {

// Answers on each Service's healthCheckNodePort: 200 while the node has a ready endpoint of it, and else 503.
class HealthChecks {
 public:
  explicit HealthChecks(Loop& loop) : loop_(loop) {}

  // A port that is in use is logged, and tried again on the next call.
  void serve(const std::vector<network::HealthCheck>& checks);

 private:
  struct Port {
    network::HealthCheck check;
    std::unique_ptr<HttpServer> server;
    log::Trouble trouble{"healthCheckNodePort"};
  };

  Loop& loop_;
  std::map<std::uint16_t, Port> ports_;
};

}  // namespace ovenbird::node
