#include "base/health.hpp"

#include "base/metrics.hpp"

namespace ovenbird {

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
