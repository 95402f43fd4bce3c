#pragma once

#include "base/log.hpp"
#include "host/openflow.hpp"

namespace ovenbird::node {

// OVN drops the packet from which it learns a client's affinity, and its retransmissions, so each client's
// first connection would hang. This adds a resubmit to those flows of br-int. Needed with OVN 25.03; no fixed
// release is known. Remove this once OVN's learn() flows pass the packet on.
class AffinityFlows {
 public:
  AffinityFlows(Loop& loop, std::string socket_path);

 private:
  Task<> run();

  Loop& loop_;
  Trigger work_;
  host::OpenFlowSession session_;
  log::LastError last_error_{"mending OVN's affinity flows"};
};

}  // namespace ovenbird::node
