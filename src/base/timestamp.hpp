#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace ovenbird {

using Timestamp = std::chrono::system_clock::time_point;

// RFC 3339 in UTC with microseconds, which the API server takes for both of its time types.
std::string format_timestamp(Timestamp time);

// RFC 3339, to the second.
std::optional<Timestamp> parse_timestamp(std::string_view text);

}  // namespace ovenbird
