#pragma once

#include "host/openflow.hpp"

namespace ovenbird::host {

// The flows of a bridge that is ours alone.
class BridgeFlows {
 public:
  // `on_change` is called when the session changes, and when anyone has changed a flow.
  BridgeFlows(Loop& loop, std::string socket_path, std::function<void()> on_change);

  std::uint64_t session() const { return session_.number(); }

  // Makes the bridge hold exactly these flows, changing only those that differ, in one atomic bundle.
  Task<> replace(std::string flows);

 private:
  Loop& loop_;
  OpenFlowSession session_;
};

}  // namespace ovenbird::host
