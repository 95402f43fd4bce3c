#pragma once

#include <list>

#include "cluster/networks/definitions.hpp"
#include "cluster/networks/grants.hpp"
#include "kube/events.hpp"
#include "kube/lease.hpp"
#include "kube/writer.hpp"
#include "network/engine/demanded_watches.hpp"

namespace ovenbird::cluster {

// Feeds the stages for secondary networks from the API server, and writes what they put out. Make it only
// once this process leads, so that it reads nothing older.
class NetworkController {
 public:
  NetworkController(kube::Client& client, kube::EventRecorder& events, const kube::Lease& lease,
                    const network::AddressPlan& plan, const kube::Store<network::Node>& nodes);

  void on_node(const kube::Key& key, const network::Node* node);
  void review() { work_.pull(); }

 private:
  Task<> run();

  const kube::Store<network::Node>& nodes_;
  Trigger work_;
  kube::Writer writer_;
  NetworkModel model_;
  Definitions definitions_{model_};
  Grants grants_;
  std::list<kube::Watch> watches_;
  network::DemandedWatches demanded_watches_;
};

}  // namespace ovenbird::cluster
