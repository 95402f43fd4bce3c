#include "operators/kit/takeover.hpp"

namespace ovenbird::operators {
namespace {

constexpr const char* kCobaltCoreManager = "cobaltcore-operator";

// A set of fields is a tree of objects. An empty one is a member, as is one that has the key ".".
void unite_fields(json::object& set, const json::object& more) {
  for (const auto& field : more) {
    const bool is_in_both = set.contains(field.key());
    json::object& ours = object_at(set, field.key());
    const json::object& theirs = as_object(field.value());
    if (is_in_both && ours.empty() != theirs.empty()) object_at(ours, ".");
    unite_fields(ours, theirs);
  }
}

}  // namespace

std::optional<json::array> taken_over_fields(const Document& object, const std::string& manager) {
  json::array entries;
  json::object united;
  bool has_foreign = false;
  for (const Document& entry : object["metadata"]["managedFields"].items()) {
    const bool is_foreign = entry["manager"].text() == kCobaltCoreManager;
    const bool is_ours = entry["manager"].text() == manager && entry["operation"].text() == "Apply";
    if (entry["subresource"] || !(is_foreign || is_ours)) {
      entries.push_back(entry.value());
      continue;
    }
    has_foreign = has_foreign || is_foreign;
    if (united.empty()) united = entry.object();
    unite_fields(object_at(united, "fieldsV1"), entry["fieldsV1"].object());
  }
  if (!has_foreign) return std::nullopt;
  united["manager"] = manager;
  united["operation"] = "Apply";
  entries.push_back(std::move(united));
  return entries;
}

}  // namespace ovenbird::operators
