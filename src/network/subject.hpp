#pragma once

#include <vector>

#include "base/containers.hpp"
#include "network/guard_views.hpp"
#include "network/views.hpp"

namespace ovenbird::network {

// A pod that has addresses, on this node or another, as selectors see it. It points into the stores.
struct Subject {
  const kube::Key* key;
  // Null while the namespace is not known.
  const kube::Labels* namespace_labels;
  // Null for a sandbox that has outlived its Pod.
  const PodTraits* traits;
  std::vector<IpAddress> addresses;
  bool is_local = false;

  bool is_in(const PodSelection& selection) const {
    const bool in_scope = selection.name_space.empty()
                              ? namespace_labels != nullptr && selection.namespaces.matches(*namespace_labels)
                              : selection.name_space == key->name_space;
    return in_scope && traits != nullptr && selection.pods.matches(traits->labels);
  }

  // For a sandbox that has outlived its Pod.
  bool may_have_been_in(const kube::Selector& namespaces) const {
    return traits == nullptr && (namespace_labels == nullptr || namespaces.matches(*namespace_labels));
  }
};

}  // namespace ovenbird::network
