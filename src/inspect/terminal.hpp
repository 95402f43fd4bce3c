#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace ovenbird::inspect {

// Text from the cluster, made harmless to a terminal.
std::string printable(std::string_view text);

// And to a page, in an element or in a quoted attribute.
std::string html(std::string_view text);

// Columns that line up, with printable() cells.
std::string table(const std::vector<std::vector<std::string>>& rows);
// The same in parts. `widths` keeps the columns at least as wide as those of the earlier parts.
std::string table(const std::vector<std::vector<std::string>>& rows, bool has_heads,
                  std::vector<std::size_t>& widths);

// Indented, for people who read it too.
std::string pretty(const json::value& value, int depth = 0);

// In that style of ECMA-48 where standard output is a terminal, unless NO_COLOR is set.
std::string styled(std::string_view style, std::string_view text);
inline constexpr const char* kBold = "1";
inline constexpr const char* kFaint = "2";
inline constexpr const char* kRed = "1;31";
inline constexpr const char* kGreen = "1;32";

void print(std::string_view text);
// A line on standard error.
void print_note(std::string_view text);

// "1 pod" or "2 pods".
std::string counted(std::size_t count, std::string_view noun);
// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& names, std::size_t most = 3);

}  // namespace ovenbird::inspect
