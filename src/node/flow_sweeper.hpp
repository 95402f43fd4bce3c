#pragma once

#include <deque>
#include <set>
#include <string>

#include "base/loop.hpp"
#include "host/conntrack.hpp"
#include "node/barrier.hpp"

namespace ovenbird::node {

// A UDP flow keeps the NAT of its first packet for as long as packets keep coming. This forgets the flows
// that a change has left stale, once the change is in force.
class FlowSweeper {
 public:
  // `progress` is notified when the barrier may have been passed.
  FlowSweeper(Loop& loop, std::string bridge_socket, const ovsdb::Database& northbound, Barrier& barrier,
              Signal& progress);

  void forget(const host::FlowPattern& pattern);

 private:
  using Patterns = std::set<host::FlowPattern>;

  Task<> run();
  Task<> sweep_again();
  Task<> sweep(const Patterns& patterns);

  Loop& loop_;
  std::string bridge_socket_;
  const ovsdb::Database& northbound_;
  Barrier& barrier_;
  Signal& progress_;
  Patterns waiting_;
  Trigger work_;
  std::deque<std::pair<Deadline, Patterns>> swept_once_;
  Signal swept_;
  log::Trouble trouble_{"forgetting stale UDP flows"};
};

}  // namespace ovenbird::node
