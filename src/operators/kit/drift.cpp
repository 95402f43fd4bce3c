#include "operators/kit/drift.hpp"

#include <cmath>
#include <set>

#include "base/containers.hpp"
#include "operators/kit/document.hpp"

namespace ovenbird::operators {
namespace {

// Whether the API server stores nothing for that value. It does store most that are false, zero or empty, and
// they mean something else than no value: allowPrivilegeEscalation, say, or a namespaceSelector.
bool is_left_unstored(std::string_view parent, std::string_view name, const json::value& value) {
  static const std::set<std::string_view> unstored_when_empty{"annotations",  "data",   "initialDelaySeconds",
                                                              "labels",       "limits", "matchLabels",
                                                              "nodeSelector", "paused", "readOnly",
                                                              "requests"};
  static const std::set<std::string_view> text_maps{"annotations", "data", "labels", "matchLabels",
                                                    "nodeSelector"};
  if (value.is_array()) return value.get_array().empty();
  if (value == "") return !text_maps.contains(parent);
  const bool is_empty = value == false || value == 0 || (value.is_object() && value.get_object().empty());
  return value.is_null() || (is_empty && unstored_when_empty.contains(name));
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
    if (found == nullptr) return is_left_unstored(name, field.key(), field.value());
    return covers_under(field.key(), *found, field.value()) ||
           ((name == "requests" || name == "limits") && same_quantity(*found, field.value()));
  });
}

}  // namespace

bool covers(const json::value& live, const json::value& wanted) { return covers_under({}, live, wanted); }

}  // namespace ovenbird::operators
