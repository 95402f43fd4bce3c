#pragma once

#include "base/log.hpp"
#include "kube/client.hpp"
#include "kube/store.hpp"
#include "network/api/views.hpp"

namespace ovenbird::cluster {

// What the leader does as Nodes come and turn ready, besides giving them subnets. It clears their condition
// NetworkUnavailable, and keeps no more replicas of itself than there are nodes to run on.
class NodeController {
 public:
  // With no name in `deployment`, nothing is scaled.
  NodeController(kube::Client& client, const kube::Store<network::Node>& nodes, kube::Key deployment);

  void on_change() { work_.pull(); }

 private:
  Task<> run();
  Task<> clear_condition(kube::Reference node);
  Task<> scale();

  kube::Client& client_;
  const kube::Store<network::Node>& nodes_;
  kube::Key deployment_;
  Trigger work_;
  std::int64_t replicas_ = 0;
  log::LastError last_error_{"following the Nodes"};
};

}  // namespace ovenbird::cluster
