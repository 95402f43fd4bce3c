#pragma once

#include "node/answerer.hpp"

namespace ovenbird::node {

// Looks at what other programs do on the host. What gets in the pods' way becomes an Event on the Node, and
// what is tied to a NIC that the agent has taken makes the setting stale.
class HostAudit {
 public:
  HostAudit(Loop& loop, const Options& options, Reconciler& reconciler, Answerer& answerer);

  // Another program has changed its nftables rules.
  void on_foreign_rules() { work_.pull(); }

 private:
  Task<> run();
  Task<> check_uplink();
  Task<> report_findings();

  Loop& loop_;
  const Options& options_;
  Reconciler& reconciler_;
  Answerer& answerer_;
  Trigger work_;
  log::Trouble trouble_{"looking at the host's other programs"};
};

}  // namespace ovenbird::node
