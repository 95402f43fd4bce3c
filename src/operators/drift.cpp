#include "operators/drift.hpp"

#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "base/containers.hpp"

namespace ovenbird::operators {
namespace {

bool is_empty_value(const json::value& value) {
  if (value.is_object()) return value.get_object().empty();
  if (value.is_array()) return value.get_array().empty();
  return value.is_null() || value == false || value == 0 || value == "";
}

std::optional<double> read_quantity(const json::value& value) {
  static const std::map<std::string_view, double> units{
      {"", 1},     {"m", 1e-3},    {"k", 1e3},     {"M", 1e6},     {"G", 1e9},
      {"T", 1e12}, {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};
  if (value.is_int64()) return static_cast<double>(value.get_int64());
  if (!value.is_string()) return std::nullopt;
  const json::string& text = value.get_string();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  const double* unit = lookup(units, std::string_view(rest, text.end()));
  if (error != std::errc() || unit == nullptr) return std::nullopt;
  return number * *unit;
}

bool same_quantity(const json::value& one, const json::value& other) {
  const auto first = read_quantity(one);
  const auto second = read_quantity(other);
  return first && second && std::abs(*first - *second) < 1e-4;
}

// `name` is the key that the two stand under.
bool covers_under(std::string_view name, const json::value& live, const json::value& wanted) {
  if (wanted.is_array() && live.is_array()) {
    return std::ranges::equal(live.get_array(), wanted.get_array(), covers);
  }
  if (!wanted.is_object() || !live.is_object()) return live == wanted;
  // These maps are replaced whole, so a key that someone added is drift.
  const bool whole = name == "selector" || name == "nodeSelector";
  if (whole && live.get_object().size() != wanted.get_object().size()) return false;
  return std::ranges::all_of(wanted.get_object(), [&](const auto& field) {
    const json::value* found = live.get_object().if_contains(field.key());
    if (found == nullptr) return is_empty_value(field.value());
    return covers_under(field.key(), *found, field.value()) ||
           ((name == "requests" || name == "limits") && same_quantity(*found, field.value()));
  });
}

}  // namespace

bool covers(const json::value& live, const json::value& wanted) { return covers_under({}, live, wanted); }

}  // namespace ovenbird::operators
