#include "cluster/networks/protection.hpp"

#include "base/containers.hpp"
#include "network/api/pod_interface.hpp"

namespace ovenbird::cluster {
namespace {

using network::ApiObject;

constexpr std::string_view kUserNetworkFinalizer = "k8s.ovn.org/user-defined-network-protection";
constexpr std::string_view kOwnFinalizer = "ovenbird.io/network-protection";

bool is_protection(const json::value& finalizer) {
  return as_text(finalizer) == kUserNetworkFinalizer || as_text(finalizer) == kOwnFinalizer;
}

// False if an object has changed meanwhile, and may still have its finalizer.
Task<bool> remove_protection_of(kube::Client& client, const kube::Resource& kind) {
  const json::value list = co_await client.find(kind.path());
  if (list.is_null()) co_return true;
  bool is_complete = true;
  for (const json::value& each : list.at("items").as_array()) {
    const json::object& item = each.as_object();
    const ApiObject object{
        {find_text(item, {"metadata", "namespace"}), find_text(item, {"metadata", "name"})}, item};
    const std::optional<kube::Write> change = set_protection(kind, object, {}, false);
    try {
      if (change) co_await client.merge_patch(change->path, change->body);
    } catch (const kube::ApiError& error) {
      if (error.status != kube::kNotFound && error.status != kube::kConflict) throw;
      is_complete = false;
    }
  }
  co_return is_complete;
}

}  // namespace

std::string_view finalizer_for(const kube::Resource* owner) {
  return owner == &network::kUserNetworks || owner == &network::kClusterUserNetworks ? kUserNetworkFinalizer
                                                                                     : kOwnFinalizer;
}

bool is_protected(const ApiObject& object) { return std::ranges::any_of(object.finalizers(), is_protection); }

std::optional<kube::Write> set_protection(const kube::Resource& kind, const ApiObject& object,
                                          std::string_view finalizer, bool is_wanted) {
  if (is_protected(object) == is_wanted || (is_wanted && object.is_ending())) return std::nullopt;
  const std::vector<json::value> others = filtered(object.finalizers(), std::not_fn(is_protection));
  json::array all(others.begin(), others.end());
  if (is_wanted) all.emplace_back(finalizer);
  return object.patch(kind, json::object{{"metadata", json::object{{"finalizers", std::move(all)}}}});
}

Task<> remove_protection(kube::Client& client) {
  static constexpr std::array kKinds = {&network::kAttachmentDefinitions, &network::kUserNetworks,
                                        &network::kClusterUserNetworks, &network::kNeutronNetworks};
  for (const kube::Resource* kind : kKinds) {
    for (bool is_done = false; !is_done;) is_done = co_await remove_protection_of(client, *kind);
  }
}

}  // namespace ovenbird::cluster
