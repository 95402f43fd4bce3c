#pragma once

#include "operators/kit/pass.hpp"

namespace ovenbird::operators {

// The resource's status after the steps that were carried out. The condition of a step that was not reached
// stays as it was, with its old observedGeneration, and keeps Ready from being True.
json::object status_after(const KindDefinition& definition, const Document& resource,
                          const std::vector<Step>& steps, Timestamp now);

// The same status, but for the condition Suspended.
json::object suspended_status(const Document& resource, Timestamp now);

}  // namespace ovenbird::operators
