#pragma once

#include <functional>
#include <map>
#include <set>

#include "cluster/egress_plan.hpp"
#include "host/prober.hpp"
#include "kube/client.hpp"

namespace ovenbird::cluster {

// Probes hosts, and tells which are down. Silence might as well mean that this host is the one cut off, so it
// counts only if it goes on after the API server has answered, and while some other host answers.
class Reachability {
 public:
  Reachability(kube::Client& client, const network::ProbeConfig& config, std::function<void()> on_change);

  void set_hosts(std::set<IpAddress> hosts);
  ProbeState of(const IpAddress& host) const;

 private:
  struct State {
    ProbeState reach = ProbeState::unknown;
    // Its misses when the API server answered.
    std::optional<int> witnessed_at;
  };

  Task<> run();
  ProbeState judge(const IpAddress& host, State& state);
  Task<> ask_api();

  kube::Client& client_;
  network::ProbeConfig config_;
  std::function<void()> on_change_;
  host::Prober prober_;
  std::set<IpAddress> hosts_;
  // The probed hosts, except this one.
  std::set<IpAddress> others_;
  std::map<IpAddress, State> states_;
  Signal hosts_changed_;
  bool asking_api_ = false;
};

}  // namespace ovenbird::cluster
