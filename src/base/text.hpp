#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ovenbird {

std::string_view trim(std::string_view text);

// The trimmed pieces between separators; empty ones are left out.
std::vector<std::string_view> split(std::string_view text, char separator);

// A decimal number within [low, high], with nothing before or after it.
std::optional<std::int64_t> parse_integer(std::string_view text, std::int64_t low, std::int64_t high);

// A Kubernetes quantity, such as 10M or 1Gi, as a number.
std::optional<double> parse_quantity(std::string_view text);

// Outside text made safe for a one-line message: quoted, escaped, and cut when long.
std::string quote(std::string_view text);

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);

// Whether it has only ASCII letters, digits and that punctuation.
bool is_made_of(std::string_view text, std::string_view punctuation);

// Each of the `special` characters becomes what `format` makes of its code.
std::string escaped(std::string_view text, std::string_view special, std::string_view format);

// Percent-encodes everything that has a meaning in a URL.
std::string url_escape(std::string_view text);

// An environment variable, or the empty string.
std::string environment(const char* name);

// Each item's text, as `to_text` gives it, with separators between.
template <class Range, class F>
std::string join(const Range& items, std::string_view separator, F to_text) {
  std::string out;
  bool first = true;
  for (const auto& item : items) {
    if (!first) out += separator;
    out += to_text(item);
    first = false;
  }
  return out;
}

// For strings, and for anything with a str().
template <class Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) {
    if constexpr (requires { item.str(); }) {
      return item.str();
    } else {
      return std::string_view(item);
    }
  });
}

}  // namespace ovenbird
