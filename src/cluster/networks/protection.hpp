#pragma once

#include "kube/client.hpp"
#include "network/api/api_object.hpp"

// The finalizers that keep a network from being deleted while it has pods.
namespace ovenbird::cluster {

// For objects of that kind and their definitions. The kind is null for a definition that someone has written.
std::string_view finalizer_for(const kube::Resource* owner);

bool is_protected(const network::ApiObject& object);

// Nothing if it is so already. No finalizer can be added to an object that is being deleted.
std::optional<kube::Write> set_protection(const kube::Resource& kind, const network::ApiObject& object,
                                          std::string_view finalizer, bool is_wanted);

// Takes them off every network of the cluster.
Task<> remove_protection(kube::Client& client);

}  // namespace ovenbird::cluster
