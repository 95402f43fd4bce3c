#pragma once

#include <map>
#include <string>

#include "base/json.hpp"
#include "kube/object.hpp"

namespace ovenbird::cluster {

// What the status of a cluster policy, an EgressFirewall or an EgressQoS follows from.
struct PolicyState {
  kube::Key key;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
  // What cannot be read in its spec, and in its annotation for logging.
  std::string problem;
  std::string logging_problem;
  json::object status;

  // Of any of those kinds.
  static PolicyState read(const kube::Resource& kind, JsonValue object, kube::Head& head);
  bool operator==(const PolicyState&) const = default;
};

// A merge patch for the status, or nothing if it is right. `failures` has what nodes have reported, by their
// name.
json::object status_patch(const kube::Resource& kind, const PolicyState& policy,
                          const std::map<std::string, std::string>& failures, const std::string& now);

}  // namespace ovenbird::cluster
