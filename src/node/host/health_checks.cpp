#include "node/host/health_checks.hpp"

#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/timestamp.hpp"

namespace ovenbird::node {
namespace {

HttpReply json_reply(bool is_ok, const json::object& body) {
  return {.status = is_ok ? 200 : 503, .body = json::serialize(body), .content_type = "application/json"};
}

HttpReply service_reply(const network::HealthCheck& check, bool is_healthy) {
  HttpReply reply =
      json_reply(is_healthy && check.local_endpoints > 0,
                 {{"service", {{"namespace", check.service.name_space.str()}, {"name", check.service.name}}},
                  {"localEndpoints", check.local_endpoints},
                  {"serviceProxyHealthy", is_healthy}});
  reply.headers["X-Load-Balancing-Endpoint-Weight"] = std::to_string(check.local_endpoints);
  return reply;
}

// /healthz fails on a node that is leaving too, so that a balancer drains it.
HttpReply node_reply(std::string_view path, const HealthChecks::NodeState& state, Timestamp& healthy_at) {
  if (path != "/healthz" && path != "/livez") return {.status = 404, .body = "not found\n"};
  const Timestamp now = std::chrono::system_clock::now();
  if (state.is_healthy) healthy_at = now;
  json::object body{{"lastUpdated", format_timestamp(healthy_at)},
                    {"currentTime", format_timestamp(now)},
                    {"healthy", state.is_healthy}};
  if (path == "/livez") return json_reply(state.is_healthy, body);
  body["nodeEligible"] = state.is_eligible;
  return json_reply(state.is_healthy && state.is_eligible, body);
}

}  // namespace

HealthChecks::HealthChecks(Loop& loop, const std::optional<SocketAddress>& node_address,
                           std::function<NodeState()> state)
    : loop_(loop), node_address_(node_address), state_(std::move(state)) {
  serve_node();
}

void HealthChecks::listen(Port& port, const SocketAddress& address, const std::string& purpose,
                          HttpServer::Handler handler) {
  if (port.server) return;
  try {
    port.server = std::make_unique<HttpServer>(loop_, address, std::move(handler));
    port.last_error.clear();
  } catch (const Error& error) {
    port.last_error.report(fmt::format("{}: {}", purpose, error.what()));
  }
}

void HealthChecks::serve_node() {
  if (!node_address_) return;
  listen(node_port_, *node_address_, "the node's own, which a kube-proxy may be answering",
         [this, healthy_at = Timestamp()](std::string_view path) mutable {
           return node_reply(path, state_(), healthy_at);
         });
}

void HealthChecks::serve(const std::vector<network::HealthCheck>& checks) {
  serve_node();
  std::set<std::uint16_t> wanted;
  for (const network::HealthCheck& check : checks) {
    wanted.insert(check.port);
    Port& port = ports_[check.port];
    port.check = check;
    listen(port, {IpAddress(Family::v6), check.port}, "Service " + check.service.str(),
           [this, &port](std::string_view) { return service_reply(port.check, state_().is_healthy); });
  }
  std::erase_if(ports_, [&](const auto& entry) { return !wanted.contains(entry.first); });
}

}  // namespace ovenbird::node
