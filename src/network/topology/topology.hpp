#pragma once

#include "network/model/feature.hpp"

namespace ovenbird::network {

// The zone's switches and routers, the management port, and the way to each other node.
class Topology : public Feature {
 public:
  Topology(Model& model, ClusterPods& pods);
};

// Where to tunnel to for another node. Null while that node is not set up, or clashes with this one.
const IpAddress* tunnel_endpoint(const LocalNode& node, const Node& remote);

}  // namespace ovenbird::network
