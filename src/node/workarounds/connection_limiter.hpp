#pragma once

#include <string_view>

#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// The user-space datapath forwards a packet that exceeds its conntrack zone's limit. So this polls the
// counts, and has an ACL drop the pod's new connections. Needed with Open vSwitch 3.5; no fixed release is
// known. Remove this once the datapath drops such packets, as the kernel does.
class ConnectionLimiter : AgentContext {
 public:
  explicit ConnectionLimiter(const AgentContext& context);

 private:
  Task<> run();
  Task<> keep_reading(ovsdb::Connection& connection);
  void apply_counts(std::string_view listing);
};

}  // namespace ovenbird::node
