#pragma once

#include "network/model/feature.hpp"

namespace ovenbird::network {

inline constexpr OwnerKind kUplinkOwner{"uplink"};

// The gateway bridge, ovn-controller's settings, and the annotations that tell other nodes about this one.
// The agent renders the bridge's flows, the nftables table and the host's links from Model::host.
class Gateway : public Feature {
 public:
  Gateway(Model& model, ClusterPods& pods);

  // The networks in which this node cannot hold an egress IP now.
  Value<std::vector<Subnet>> unreachable_networks;
  // The least that Open vSwitch's next_cfg may be.
  Value<std::int64_t> next_cfg;
};

}  // namespace ovenbird::network
