#pragma once

#include <string>

namespace ovenbird::inspect {

// The status for an Inquiry, from its question and from what the agent says of itself. Both are JSON.
std::string answer(std::string_view request);

}  // namespace ovenbird::inspect
