#include "kube/leader.hpp"

#include <random>

#include "base/health.hpp"
#include "base/process.hpp"

namespace ovenbird::kube {

Leader::Leader(const std::string& name, const LeaderOptions& options)
    : client(loop, load_config(options.kube)),
      key{options.lease_namespace.empty() ? client.config().default_namespace : options.lease_namespace,
          name},
      // Two candidates may share a host.
      lease(client, key, fmt::format("{}_{:08x}", host_name(), std::random_device{}()),
            options.lease_duration),
      metrics_address_(options.metrics_address) {}

void Leader::run(std::function<void()> on_elected, std::function<std::string()> not_ready) {
  std::optional<HttpServer> metrics;
  if (metrics_address_) metrics.emplace(loop, *metrics_address_, health_handler(std::move(not_ready)));
  loop.on_termination([this] { loop.spawn(step_down()); });
  loop.spawn(lead(std::move(on_elected)));
  loop.run();
}

Task<> Leader::lead(std::function<void()> on_elected) {
  co_await lease.acquire();
  log::info("leading");
  is_leader_.set(1);
  on_elected();
  co_await lease.keep();
  if (!stepping_down_)
    fail("lost the Lease {}{}{}", key.name, lease.last_error().empty() ? "" : ": ", lease.last_error());
}

Task<> Leader::step_down() {
  stepping_down_ = true;
  co_await lease.release();
  loop.stop();
}

}  // namespace ovenbird::kube
