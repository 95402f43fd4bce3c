#pragma once

#include <deque>
#include <map>
#include <set>

#include "base/files.hpp"
#include "base/ip.hpp"

namespace ovenbird::host {

// Finds out whether other hosts are there, by opening TCP connections. A refusal is an answer too, and it
// comes from the kernel: no program has to run there, or to get its turn on a busy processor.
//
// Silence is counted in probes and not in time, so it does not add up while this process is held up.
class Prober {
 public:
  explicit Prober(std::uint16_t port) : port_(port) {}

  // Collects the answers so far, and probes each of these hosts again. Others are dropped.
  void probe(const std::set<IpAddress>& hosts);

  // Unanswered probes since the last answer, not counting the one in flight.
  int misses(const IpAddress& host) const;
  bool has_answered(const IpAddress& host) const;

 private:
  struct Probes {
    // The latest is last. One that has failed is closed.
    std::deque<Fd> open;
    int misses = 0;
    bool has_answered = false;
  };

  static void collect(Probes& probes);

  std::uint16_t port_;
  std::map<IpAddress, Probes> hosts_;
};

}  // namespace ovenbird::host
