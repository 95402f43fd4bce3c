#pragma once

#include <set>

#include "host/prober.hpp"
#include "node/reconciler.hpp"

namespace ovenbird::node {

// A node that is cut off cannot hear that its egress IPs have moved. So it stops answering for those that may
// have, and begins again only when the API server has said afresh that they are still its own.
class EgressFence {
 public:
  EgressFence(Loop& loop, const network::ProbeConfig& config, Reconciler& reconciler);

  // Another host has announced this address.
  void on_rival(const IpAddress& address);

 private:
  Task<> watch_contact();
  Task<> ask_api();
  Task<> confirm();
  Task<std::set<IpAddress>> read_claims();
  std::set<IpAddress> choose_peers() const;
  int misses_of_majority(const std::set<IpAddress>& peers) const;
  void doubt(const std::set<IpAddress>& addresses, std::string_view why);

  Loop& loop_;
  network::ProbeConfig config_;
  Reconciler& reconciler_;
  network::Guards& guards_;
  host::Prober prober_;
  // In probes, as the prober counts.
  int api_silence_ = 0;
  bool asking_api_ = false;
  bool cut_off_ = false;
  std::set<IpAddress> doubted_;
  Signal on_doubt_;
};

}  // namespace ovenbird::node
