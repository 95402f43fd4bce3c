#include "operators/process.hpp"

#include <deque>

#include "base/http_server.hpp"
#include "kube/lease.hpp"
#include "operators/controller.hpp"

namespace ovenbird::operators {
namespace {

std::vector<std::string> managers_of(const std::vector<KindDefinition>& kinds) {
  std::vector<std::string> managers;
  managers.reserve(kinds.size());
  for (const KindDefinition& kind : kinds) managers.push_back(kind.manager());
  return managers;
}

class Operator {
 public:
  Operator(Loop& loop, const std::string& lease_name, const ProcessOptions& options,
           const kube::Config& config, std::vector<KindDefinition> kinds)
      : loop_(loop),
        client_(loop, config),
        lease_(client_,
               {options.lease_namespace.empty() ? config.default_namespace : options.lease_namespace,
                lease_name},
               kube::candidate_identity(), options.lease_duration),
        cache_(client_, managers_of(kinds)) {
    if (options.metrics_address)
      metrics_.emplace(loop, *options.metrics_address, health_handler([this] { return not_ready(); }));
    loop.on_termination([this] { loop_.spawn(step_down()); });
    loop.spawn(lead(lease_name, std::move(kinds)));
  }

 private:
  std::string not_ready() const {
    return lease_.last_error().empty() ? cache_.last_error() : lease_.last_error();
  }

  Task<> lead(std::string lease_name, std::vector<KindDefinition> kinds) {
    co_await lease_.acquire();
    log::info("leading");
    leader_.set(1);
    for (KindDefinition& kind : kinds)
      controllers_.emplace_back(client_, cache_, std::move(kind), [this] { return lease_.held(); });
    co_await lease_.keep();
    if (!stepping_down_)
      fail("lost the Lease {}{}{}", lease_name, lease_.last_error().empty() ? "" : ": ", lease_.last_error());
  }

  Task<> step_down() {
    stepping_down_ = true;
    co_await lease_.release();
    loop_.stop();
  }

  Loop& loop_;
  kube::Client client_;
  kube::Lease lease_;
  Cache cache_;
  std::deque<Controller> controllers_;
  std::optional<HttpServer> metrics_;
  Gauge leader_{"ovenbird_leader", "1 in the process that holds the Lease.", {}};
  bool stepping_down_ = false;
};

}  // namespace

void run_operator(const std::string& lease_name, const ProcessOptions& options,
                  std::vector<KindDefinition> kinds) {
  const kube::Config config = kube::load_config(options.kube);
  Loop loop;
  const auto running = std::make_unique<Operator>(loop, lease_name, options, config, std::move(kinds));
  loop.run();
}

}  // namespace ovenbird::operators
