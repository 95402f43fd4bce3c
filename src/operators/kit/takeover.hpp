#pragma once

#include "operators/kit/document.hpp"

namespace ovenbird::operators {

// Server-side apply removes only fields that its own manager has set. This returns the object's managedFields
// with those of CobaltCore's operator given to `manager`, or nothing if that operator has none.
std::optional<json::array> taken_over_fields(const Document& object, const std::string& manager);

}  // namespace ovenbird::operators
