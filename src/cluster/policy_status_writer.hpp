#pragma once

#include "cluster/policy_status.hpp"
#include "kube/events.hpp"
#include "kube/lease.hpp"
#include "kube/store.hpp"
#include "kube/watch.hpp"
#include "network/api/views.hpp"

namespace ovenbird::cluster {

// The only writer of the statuses of cluster policies, EgressFirewalls and EgressQoSes. Nodes tell it of
// failures in an annotation, so a policy that works costs one write however many nodes there are.
class PolicyStatusWriter {
 public:
  PolicyStatusWriter(kube::Client& client, kube::EventRecorder& events, const kube::Lease& lease,
                     const kube::Store<network::Node>& nodes);
  ~PolicyStatusWriter();

  void review() { work_.pull(); }

 private:
  struct Kind;
  template <const kube::Resource& Resource>
  struct KindOf;
  struct Write {
    std::string path;
    json::object patch;
  };

  std::vector<Write> decide();
  Task<> run();

  kube::Client& client_;
  kube::EventRecorder& events_;
  const kube::Lease& lease_;
  const kube::Store<network::Node>& nodes_;
  Trigger work_;
  std::vector<std::unique_ptr<Kind>> kinds_;
  log::LastError last_error_{"writing policies' statuses"};
};

}  // namespace ovenbird::cluster
