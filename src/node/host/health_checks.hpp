#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/http_server.hpp"
#include "base/log.hpp"
#include "network/model/host_needs.hpp"

namespace ovenbird::node {

// Answers the health checks that cloud load balancers know from kube-proxy: the node's own, and that on each
// Service's healthCheckNodePort. A port that is in use is logged, and tried again on the next call.
class HealthChecks {
 public:
  struct NodeState {
    // It can carry Services.
    bool is_healthy = false;
    // It is not about to be deleted.
    bool is_eligible = true;
  };

  HealthChecks(Loop& loop, const std::optional<SocketAddress>& node_address,
               std::function<NodeState()> state);

  void serve(const std::vector<network::HealthCheck>& checks);

 private:
  struct Port {
    network::HealthCheck check;
    std::unique_ptr<HttpServer> server;
    log::LastError last_error{"answering health checks"};
  };

  void listen(Port& port, const SocketAddress& address, const std::string& purpose,
              HttpServer::Handler handler);
  void serve_node();

  Loop& loop_;
  std::optional<SocketAddress> node_address_;
  std::function<NodeState()> state_;
  Port node_port_;
  std::map<std::uint16_t, Port> ports_;
};

}  // namespace ovenbird::node
