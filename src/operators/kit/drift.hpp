#pragma once

#include "base/json.hpp"

namespace ovenbird::operators {

// Whether applying `wanted` would leave `live` as it is. It allows for what the API server does to an object:
// it adds defaults, drops some empty values and respells quantities.
bool covers(const json::value& live, const json::value& wanted);

}  // namespace ovenbird::operators
