#pragma once

#include "network/api/views.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kServiceCidrs{"networking.k8s.io/v1", "servicecidrs", "ServiceCIDR"};

struct ServiceRanges {
  std::vector<Subnet> ranges;
  std::string problem;

  // A ClusterIP that the host has on a link, as for a DNS cache, is not an address of the node.
  host::Uplink without_cluster_ips(host::Uplink uplink) const {
    std::erase_if(uplink.host_addresses,
                  [this](const Subnet& own) { return any_contains(ranges, own.address); });
    return uplink;
  }
  bool operator==(const ServiceRanges&) const = default;
};

// The ranges from the flag and from ServiceCIDRs, less any overlap with the pods' or the host's networks.
ServiceRanges find_service_ranges(const AddressPlan& plan, const host::Uplink& uplink,
                                  const std::map<kube::Key, ServiceCidr>& cidrs);

}  // namespace ovenbird::network
