#pragma once

#include "network/model/feature.hpp"
#include "network/services/service_rows.hpp"

namespace ovenbird::network {

inline constexpr OwnerKind kServiceOwner{"Service/"};

// Services and pods' host ports, as load balancers in OVN and frontends on the host.
class Services : public Feature {
 public:
  Services(Model& model, ClusterPods& pods);

  // What the Northbound database had before this process wrote to it.
  void set_earlier_udp_paths(std::set<UdpPath> paths) { earlier_udp_paths_.set(std::move(paths)); }
  // The addresses at which pods ask the cluster's DNS.
  std::vector<IpAddress> cluster_dns() const;
  const std::map<kube::Key, Service>& all() const { return services_.peek(); }

 private:
  FlowDemand host_port_demand(const kube::Key& pod, Inputs& in) const;
  void translate_service(const kube::Key& key, Inputs& in, Outputs& out);
  void translate_host_ports(const kube::Key& key, Inputs& in, Outputs& out);
  void balance(const std::string& name, const std::vector<Vip>& vips, int affinity_seconds, Inputs& in,
               Outputs& out);

  Model& model_;
  Watched<Service> services_;
  Watched<EndpointSlice> slices_;
  Index<EndpointSlice> slices_by_service_;
  ServiceBudget budget_;
  UdpPaths udp_paths_;
  Value<std::set<UdpPath>> earlier_udp_paths_{model_.engine};
};

}  // namespace ovenbird::network
