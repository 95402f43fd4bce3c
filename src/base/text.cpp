#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

namespace ovenbird {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto end = text.find(separator);
    if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.push_back(piece);
    if (end == std::string_view::npos) break;
    text.remove_prefix(end + 1);
  }
  return pieces;
}

std::optional<std::int64_t> parse_integer(std::string_view text, std::int64_t low, std::int64_t high) {
  std::int64_t value = 0;
  const char* first = text.data();
  const char* last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error != std::errc{} || end != last || value < low || value > high) return std::nullopt;
  return value;
}

std::optional<double> parse_quantity(std::string_view text) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                                     {"m", 1e-3},
                                                                                     {"k", 1e3},
                                                                                     {"M", 1e6},
                                                                                     {"G", 1e9},
                                                                                     {"T", 1e12},
                                                                                     {"P", 1e15},
                                                                                     {"Ki", 0x1p10},
                                                                                     {"Mi", 0x1p20},
                                                                                     {"Gi", 0x1p30},
                                                                                     {"Ti", 0x1p40},
                                                                                     {"Pi", 0x1p50}});
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  for (const auto& [suffix, unit] : kUnits) {
    if (error == std::errc() && suffix == std::string_view(rest, text.end())) return number * unit;
  }
  return std::nullopt;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  std::string out = "\"";
  for (const char c : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte >= 0x7f) {
      out += fmt::format("\\x{:02x}", byte);
    } else {
      out += c;
    }
  }
  return out + (text.size() > kLongest ? "...\"" : "\"");
}

std::string lower_case(std::string_view text) {
  return join(text, "", [](unsigned char byte) { return static_cast<char>(std::tolower(byte)); });
}

std::string upper_case(std::string_view text) {
  return join(text, "",
              [](char c) { return static_cast<char>(std::toupper(static_cast<unsigned char>(c))); });
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.contains(c);
  });
}

std::string escaped(std::string_view text, std::string_view special, std::string_view format) {
  return join(text, "", [&](char c) {
    return special.contains(c) ? fmt::format(fmt::runtime(format), int{c}) : std::string(1, c);
  });
}

std::string url_escape(std::string_view text) {
  return join(text, "", [](char c) {
    return is_made_of({&c, 1}, "-._~") ? std::string(1, c)
                                       : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  });
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace ovenbird
