#pragma once

#include <set>

#include "host/prober.hpp"
#include "network/egress_ip/egress_ips.hpp"
#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// A partitioned node cannot learn that its egress IPs have moved. So it stops answering for them, and resumes
// only after the API server confirms that they are still assigned to it.
class EgressFence {
 public:
  EgressFence(Loop& loop, const network::ProbeConfig& config, Reconciler& reconciler);

  // Another host has announced this address.
  void on_conflict(const IpAddress& address);

 private:
  Task<> watch_contact();
  Task<> ask_api();
  Task<> confirm();
  Task<std::set<IpAddress>> read_claims();
  std::set<IpAddress> choose_peers() const;
  int misses_of_majority(const std::set<IpAddress>& peers) const;
  void fence(const std::set<IpAddress>& addresses, std::string_view why);

  Loop& loop_;
  network::ProbeConfig config_;
  Reconciler& reconciler_;
  network::EgressIps& egress_ips_;
  host::Prober prober_;
  // In probes, as the prober counts.
  int api_silence_ = 0;
  bool asking_api_ = false;
  bool cut_off_ = false;
  std::set<IpAddress> fenced_;
  Signal on_fenced_;
};

}  // namespace ovenbird::node
