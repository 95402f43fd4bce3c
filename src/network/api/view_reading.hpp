#pragma once

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/transport.hpp"
#include "kube/object.hpp"

// What the views' readers share.
namespace ovenbird::network {

// Visits each field of an object's metadata, spec and status as "metadata", "spec" or "status" and its name.
// Other top-level fields come with an empty section.
inline void read_sections(JsonValue object, kube::Head& head,
                          FunctionRef<void(std::string_view, std::string_view, JsonValue)> visit) {
  object.fields([&](std::string_view section, JsonValue content) {
    if (section != "metadata" && section != "spec" && section != "status") {
      visit({}, section, content);
      return;
    }
    content.fields([&](std::string_view field, JsonValue value) {
      if (section == "metadata" && field == "uid") {
        head.uid = value.text();
      } else if (section != "metadata" || !head.read(field, value)) {
        visit(section, field, value);
      }
    });
  });
}

// As a tree, for kinds that have few objects.
inline json::object read_whole(JsonValue object, kube::Head& head) {
  json::object whole = parse_object(object.source(), kDeepestJson);
  head.key = {find_text(whole, {"metadata", "namespace"}), find_text(whole, {"metadata", "name"})};
  head.resource_version = find_text(whole, {"metadata", "resourceVersion"});
  head.uid = find_text(whole, {"metadata", "uid"});
  if (head.key.name.empty()) fail("it has no name");
  whole["metadata"].as_object().erase("managedFields");
  return whole;
}

// Adds the name of an annotation or a label to the list, if it is one of OVN-Kubernetes's. Call it only for
// those that are not read.
inline void note_ignored(std::string_view name, Symbol& ignored) {
  if (name.starts_with("k8s.ovn.org/"))
    ignored = fmt::format("{}{}{}", ignored.str(), ignored.empty() ? "" : ", ", name);
}

// For a kind of which no annotation is read.
inline void note_ignored(std::string_view section, std::string_view field, JsonValue value, Symbol& ignored) {
  if (section == "metadata" && field == "annotations")
    value.fields([&](std::string_view name, JsonValue) { note_ignored(name, ignored); });
}

// 0 for a number that is no port.
inline std::uint16_t read_port_number(JsonValue value) {
  const std::int64_t number = value.integer();
  return number > 0 && number <= 65535 ? static_cast<std::uint16_t>(number) : 0;
}

inline Protocol read_protocol(JsonValue value) {
  const std::string_view text = value.text();
  if (const auto protocol = parse_protocol(text)) return *protocol;
  fail("{} is not a protocol", quote(text));
}

}  // namespace ovenbird::network
