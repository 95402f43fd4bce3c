#pragma once

#include <set>
#include <string_view>

#include "node/reconciler.hpp"

namespace ovenbird::node {

// The user-space datapath passes on a packet whose connection does not fit its pod's zone, and the zones that
// all pods share would fill. So there this reads the zones' counts, and has the new connections of a pod at
// its limit dropped.
class ConnectionLimiter {
 public:
  ConnectionLimiter(Loop& loop, const Options& options, Reconciler& reconciler);

 private:
  Task<> run();
  Task<> keep_reading(ovsdb::Connection& connection);
  void judge(std::string_view listing);

  Loop& loop_;
  const Options& options_;
  Reconciler& reconciler_;
  network::Zone& zone_;
  std::set<kube::Key> full_;
};

}  // namespace ovenbird::node
