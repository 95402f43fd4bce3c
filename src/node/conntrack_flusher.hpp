#pragma once

#include <set>
#include <string>

#include "base/loop.hpp"
#include "host/conntrack.hpp"
#include "node/barrier.hpp"

namespace ovenbird::node {

// A UDP flow keeps the NAT of its first packet for as long as packets keep coming. This flushes the flows
// that a change has left stale, once the change is in force.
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
  log::Trouble trouble_{"flushing stale UDP flows"};
};

}  // namespace ovenbird::node
