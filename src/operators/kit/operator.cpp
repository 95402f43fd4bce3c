#include "operators/kit/operator.hpp"

#include "base/containers.hpp"
#include "operators/kit/controller.hpp"
#include "operators/kit/webhook.hpp"

namespace ovenbird::operators {

void run_operator(const std::string& name, const OperatorOptions& options,
                  const std::vector<KindDefinition>& kinds,
                  const std::function<std::shared_ptr<void>(kube::Client&)>& start_more) {
  kube::Leader leader(name, options);
  std::optional<Webhook> webhook;
  if (options.webhook_address) webhook.emplace(leader.client, leader.key, *options.webhook_address, kinds);
  Clusters clusters(leader.client,
                    transformed(kinds, [](const KindDefinition& each) { return manager_of(*each.kind); }),
                    options.clusters_namespace);
  std::deque<Controller> controllers;
  std::shared_ptr<void> more;
  const auto start = [&] {
    for (const KindDefinition& kind : kinds)
      controllers.emplace_back(clusters, kind, options.abandon_after, [&] { return leader.lease.held(); });
    if (start_more) more = start_more(leader.client);
  };
  leader.run(start, [&] {
    return leader.lease.last_error().empty() ? clusters.home()->cache.last_error()
                                             : leader.lease.last_error();
  });
}

}  // namespace ovenbird::operators
