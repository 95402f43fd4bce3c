#pragma once

#include "base/log.hpp"
#include "host/openflow.hpp"

namespace ovenbird::host {

// ovn-controller does not notice when another program deletes its flows, but installs all of them on each new
// connection. So when br-int has lost its flows, this has Open vSwitch end that bridge's connections.
class FlushAlarm {
 public:
  FlushAlarm(Loop& loop, std::string ovs_run_dir);

 private:
  Task<> run();

  Loop& loop_;
  std::string ovs_run_dir_;
  Trigger work_;
  OpenFlowSession session_;
  log::Trouble trouble_{"checking the flows of br-int"};
};

}  // namespace ovenbird::host
