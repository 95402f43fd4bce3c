#pragma once

#include <string>
#include <vector>

#include "network/services/endpoints.hpp"
#include "network/services/service_budget.hpp"

namespace ovenbird::network {

// The flows that one of a pod's host ports costs.
std::size_t host_port_flows(const LocalNode& node);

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
    std::vector<Subnet> denied_pods;
  };

  ServicePlan(const LocalNode& node, const Service& service, Slices slices);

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

  const LocalNode& node_;
  const Service& service_;
  PerFamily<std::size_t> frontends_;
  PerFamily<std::size_t> restricted_frontends_;
  PerFamily<Sources> sources_;
  std::vector<Port> ports_;
  std::size_t served_ports_ = 0;
  bool lacks_backends_ = false;
  bool lacks_sources_ = false;
};

}  // namespace ovenbird::network
