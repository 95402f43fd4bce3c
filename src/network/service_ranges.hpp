#pragma once

#include "kube/store.hpp"
#include "network/views.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kServiceCidrs{"networking.k8s.io/v1", "servicecidrs", "ServiceCIDR"};

struct ServiceRanges {
  std::vector<Subnet> ranges;
  std::string problem;
};

// Those that were given and those of the cluster, less whatever would take addresses away from the pods or
// from a network that the host is on.
ServiceRanges find_service_ranges(const AddressPlan& plan, const host::Uplink& uplink,
                                  const kube::Store<ServiceCidr>& cidrs);

}  // namespace ovenbird::network
