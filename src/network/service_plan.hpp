#pragma once

#include <string>
#include <vector>

#include "network/endpoints.hpp"
#include "network/service_budget.hpp"

namespace ovenbird::network {

// What one address of a load balancer costs in one place, without its backends.
inline constexpr std::size_t kVipFlows = 10;

// How much of a Service this node carries, worked out without making its rows.
class ServicePlan {
 public:
  // One port in one family.
  struct Port {
    std::size_t index = 0;
    IpAddress cluster_ip;
    Backends backends;
  };
  // What loadBalancerSourceRanges come to in one family.
  struct Sources {
    std::vector<Subnet> allowed;
    std::vector<Subnet> barred_pods;
  };

  ServicePlan(const Site& site, const Service& service, Slices slices);

  FlowDemand demand() const;
  // Leaves out backends, and then the last ports, until it costs no more than that.
  void shrink_to(std::size_t flows);

  const std::vector<Port>& ports() const { return ports_; }
  const Sources& sources(Family family) const { return sources_[family]; }
  // What is left out, or nothing.
  std::string omissions() const;

 private:
  void plan_sources(Family family);
  std::size_t cost(const Port& port, std::size_t most_backends) const;
  std::size_t cost(std::size_t most_backends) const;
  void drop_last_port();

  const Site& site_;
  const Service& service_;
  PerFamily<std::size_t> entries_;
  PerFamily<std::size_t> guarded_entries_;
  PerFamily<Sources> sources_;
  std::vector<Port> ports_;
  std::size_t served_ports_ = 0;
  bool lacks_backends_ = false;
  bool lacks_sources_ = false;
};

}  // namespace ovenbird::network
