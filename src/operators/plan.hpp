#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/timestamp.hpp"
#include "operators/document.hpp"
#include "operators/kinds.hpp"

// What one pass over a resource has decided.
namespace ovenbird::operators {

struct Write {
  enum class Verb { apply, patch, share, remove };

  Verb verb;
  const Resource* kind;
  std::string name;
  json::object body;
  Document live;             // Absent when the cache has no such child.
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
  bool counts_for_ready = true;
  std::vector<Write> writes;
  std::vector<PendingEvent> events;
  json::object status;  // The status's other fields, as they are after this step.
};

struct Plan {
  std::vector<Step> steps;
  bool failed = false;  // The last step ended in an Error.
  std::optional<Timestamp> again_at;
};

}  // namespace ovenbird::operators
