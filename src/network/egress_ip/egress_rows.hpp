#pragma once

#include "network/api/egress_ip.hpp"
#include "network/model/cluster_pods.hpp"

namespace ovenbird::network {

inline constexpr OwnerKind kEgressIpOwner{"EgressIP/"};

// The address that the object's status gives to this node, if it is on one of the node's networks.
std::optional<host::EgressAddress> egress_claim(const LocalNode& node, const EgressIp& egress);

// Puts the pod's address of one family into the object's address set.
void add_egress_pod(GatewayMode mode, const kube::Key& object, const host::EgressAddress* claim,
                    const SelectedPod& pod, Family family, Outputs& out);

// Routes the pods' traffic to the nodes that hold an address, or drops it while there is none. With `held`,
// this node is one of them.
void add_egress_ip(const Model& model, const EgressIp& egress, const host::EgressAddress* held, Inputs& in,
                   ovsdb::Rows& rows);

}  // namespace ovenbird::network
