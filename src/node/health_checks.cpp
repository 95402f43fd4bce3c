#include "node/health_checks.hpp"

#include <set>

#include "base/error.hpp"
#include "base/json.hpp"

namespace ovenbird::node {
namespace {

// The body and the header are those that cloud load balancers know from kube-proxy.
HttpReply reply_to(const network::HealthCheck& check) {
  const json::object body{
      {"service", {{"namespace", check.service.name_space.str()}, {"name", check.service.name}}},
      {"localEndpoints", check.local_endpoints},
      {"serviceProxyHealthy", true}};
  return {.status = check.local_endpoints > 0 ? 200 : 503,
          .body = json::serialize(body),
          .content_type = "application/json",
          .headers = {{"X-Load-Balancing-Endpoint-Weight", std::to_string(check.local_endpoints)}}};
}

}  // namespace

void HealthChecks::serve(const std::vector<network::HealthCheck>& checks) {
  std::set<std::uint16_t> wanted;
  for (const network::HealthCheck& check : checks) {
    wanted.insert(check.port);
    Port& port = ports_[check.port];
    port.check = check;
    if (port.server) continue;
    try {
      port.server = std::make_unique<HttpServer>(loop_, SocketAddress{IpAddress(Family::v6), check.port},
                                                 [&port](std::string_view) { return reply_to(port.check); });
      port.trouble.clear();
    } catch (const Error& error) {
      port.trouble.report(fmt::format("Service {}: {}", check.service.str(), error.what()));
    }
  }
  std::erase_if(ports_, [&](const auto& entry) { return !wanted.contains(entry.first); });
}

}  // namespace ovenbird::node
