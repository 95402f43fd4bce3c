#pragma once

#include "network/api/api_object.hpp"

namespace ovenbird::cluster {

// The spec.config of the NetworkAttachmentDefinition that a UserDefinedNetwork, a ClusterUserDefinedNetwork
// or a NeutronNetwork stands for. What Ovenbird does not do is an Error.
std::string config_for(const kube::Resource& kind, const network::ApiObject& owner,
                       const kube::Key& definition);

}  // namespace ovenbird::cluster
