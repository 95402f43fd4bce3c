#pragma once

#include <map>
#include <set>

#include "network/api/views.hpp"

namespace ovenbird::network {

// The pods that one watch delivers.
struct PodScope {
  Symbol name_space;  // Empty for all.
  kube::Selector labels;

  bool covers(const PodScope& other) const {
    return (name_space.empty() || name_space == other.name_space) &&
           (labels.requirements.empty() || labels == other.labels);
  }
  auto operator<=>(const PodScope&) const = default;
};

// About as many watches as a kubelet keeps for its pods' Secrets and ConfigMaps.
inline constexpr std::size_t kMaxPodScopes = 128;

struct PodScopes {
  std::set<PodScope> all;
  // They have more pods than were asked for, since they would be too many or overlap too much otherwise.
  bool is_widened = false;
};

// The scopes that have the selections' pods.
PodScopes scopes_for(const std::vector<const PodSelection*>& selections,
                     const std::map<kube::Key, Namespace>& namespaces);

}  // namespace ovenbird::network
