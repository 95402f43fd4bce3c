#pragma once

#include <set>

#include "preview/cluster_state.hpp"
#include "preview/manifests.hpp"

namespace ovenbird::preview {

struct Warning {
  std::string kind;
  std::string message;
  // Objects, or workloads.
  std::vector<std::string> subjects;
};

// The cluster as it is, and as it would be. Both have the same pods.
struct Change {
  ClusterState before;
  ClusterState after;
  // Each as Kind/namespace/name, with "create", "update" or "delete".
  std::map<std::string, std::string> objects;
  // How many of each kind have no bearing.
  std::map<std::string, std::size_t> ignored;
  std::vector<Warning> warnings;

  const ClusterState& state(bool is_after) const { return is_after ? after : before; }
};

// Works out what `kubectl apply` or `kubectl delete` would make of the cluster. A manifest that the API
// server would refuse is an Error.
Change plan_change(inspect::Session& session, ClusterState now, Manifests manifests, bool deletes);

}  // namespace ovenbird::preview
