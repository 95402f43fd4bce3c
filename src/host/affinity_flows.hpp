#pragma once

#include "base/log.hpp"
#include "host/openflow.hpp"

namespace ovenbird::host {

// OVN drops the packet from which it learns a client's affinity, and 25.03 drops its retransmissions too, so
// each client's first connection would hang. This lets those flows of br-int pass the packet on to the next
// table. They stay ovn-controller's, which removes them as usual.
class AffinityFlows {
 public:
  AffinityFlows(Loop& loop, std::string socket_path);

 private:
  Task<> run();

  Loop& loop_;
  Trigger work_;
  OpenFlowSession session_;
  log::Trouble trouble_{"mending OVN's affinity flows"};
};

}  // namespace ovenbird::host
