#pragma once

#include "base/log.hpp"
#include "host/openflow.hpp"

namespace ovenbird::node {

// ovn-controller does not notice deleted flows, but reinstalls all when it reconnects. So when br-int is
// flushed, this has Open vSwitch close that connection. Needed with OVN 25.03; no fixed release is known.
// Remove this once ovn-controller monitors its flows.
class FlowLossDetector {
 public:
  FlowLossDetector(Loop& loop, std::string ovs_run_dir);

 private:
  Task<> run();

  Loop& loop_;
  std::string ovs_run_dir_;
  Trigger work_;
  host::OpenFlowSession session_;
  log::LastError last_error_{"checking the flows of br-int"};
};

}  // namespace ovenbird::node
