#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace ovenbird::inspect {

// Text from the cluster, made harmless to a terminal.
std::string printable(std::string_view text);

// Columns that line up, with printable() cells.
std::string table(const std::vector<std::vector<std::string>>& rows);

// Indented, for people who read it too.
std::string pretty(const json::value& value, int depth = 0);

// In that style of ECMA-48 where standard output is a terminal, unless NO_COLOR is set.
std::string styled(std::string_view style, std::string_view text);
inline constexpr const char* kBold = "1";
inline constexpr const char* kFaint = "2";
inline constexpr const char* kRed = "1;31";
inline constexpr const char* kGreen = "1;32";

void print(std::string_view text);

}  // namespace ovenbird::inspect
