#pragma once

#include "host/pod_link.hpp"
#include "network/model/feature.hpp"

namespace ovenbird::network {

// Each local pod's logical switch port, its port in br-int, and its annotation.
class PodPorts : public Feature {
 public:
  PodPorts(Model& model, ClusterPods& pods);

  // Their new connections are dropped.
  Stored<bool, Attachment> at_connection_limit;
  // Each gets a flow that matches no packet. See node/workarounds/unrecorded_zones.hpp.
  Stored<bool, Attachment> nudged;
};

// A local pod's logical switch port.
ovsdb::Row& add_pod_port(const NodeConfig& config, const ovsdb::RowId& on_switch, const std::string& name,
                         const Symbol& name_space, const PodAllocation& allocation, ovsdb::Rows& rows);

// The default route, and routes to the cluster's own ranges in case another plugin replaces that.
std::vector<host::PodLink::Path> pod_routes(const LocalNode& node, const PodAddresses& pod);
host::PodLink pod_link(const LocalNode& node, const Sandbox& sandbox);
// Its row in Open vSwitch's table Interface.
ovsdb::Uuid sandbox_interface(const Sandbox& sandbox);

}  // namespace ovenbird::network
