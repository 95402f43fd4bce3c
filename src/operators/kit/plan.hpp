#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/timestamp.hpp"
#include "operators/kit/owner.hpp"

// What one pass over a resource has decided.
namespace ovenbird::operators {

class Cluster;

struct Write {
  enum class Verb {
    apply,
    patch,
    share,
    remove,
    remove_unchanged,  // Only if it is still as `live` has it.
    sweep,             // Deletes all that the resource owns of that kind.
  };

  Verb verb;
  const Resource* kind;
  std::string name;
  json::object body;
  Document live;  // Absent when the cache has no such child.
  Tie tie = Tie::none;
  std::shared_ptr<Cluster> cluster;
  std::string error_reason;  // For the step's condition, if the write is refused.
};

struct PendingEvent {
  bool is_warning;
  std::string reason;
  std::string message;
};

// The writes for one condition, and the Events to record once they are done.
struct Step {
  std::string condition;
  bool holds = false;
  std::string reason;
  std::string message;
  bool is_outage = false;
  bool is_optional = false;  // No later step depends on it.
  bool counts_for_ready = true;
  std::vector<Write> writes;
  std::vector<PendingEvent> events;
  json::object status;  // The status but for its conditions, as it is after this step.
};

struct Plan {
  std::vector<Step> steps;
  bool failed = false;
  bool changes_finalizers = false;  // Unless that fails, there is no status to write.
  bool misses_target = false;
  std::optional<Timestamp> again_at;
};

}  // namespace ovenbird::operators
