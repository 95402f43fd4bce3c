#pragma once

#include <set>
#include <string>

#include "base/loop.hpp"
#include "host/conntrack.hpp"
#include "node/sync/barrier.hpp"

namespace ovenbird::node {

// A UDP flow keeps its first packet's NAT while packets keep coming. This flushes stale flows once a change
// is in force.
class ConntrackFlusher {
 public:
  // `progress` is notified when the barrier may have been passed.
  ConntrackFlusher(Loop& loop, std::string bridge_socket, const ovsdb::Database& northbound, Barrier& barrier,
                   Signal& progress);

  void flush(const host::FlowPattern& pattern);

 private:
  using Patterns = std::set<host::FlowPattern>;

  Task<> run();
  Task<> flush_twice(Patterns patterns);
  // False when Open vSwitch did not answer.
  Task<bool> flush_now(const Patterns& patterns);

  Loop& loop_;
  std::string bridge_socket_;
  const ovsdb::Database& northbound_;
  Barrier& barrier_;
  Signal& progress_;
  Patterns waiting_;
  Trigger work_;
  log::LastError last_error_{"flushing stale UDP flows"};
};

}  // namespace ovenbird::node
