#pragma once

#include "kube/write.hpp"

namespace ovenbird::network {

struct Condition {
  const char* type;
  bool holds;
  std::string reason;
  std::string message;
};

// A whole object, of a kind whose metadata or status is written back.
struct ApiObject {
  kube::Key key;
  json::object whole;

  static ApiObject read(JsonValue object, kube::Head& head);

  std::string text(std::initializer_list<std::string_view> path) const { return find_text(whole, path); }
  // Empty where there is none.
  json::object part(std::initializer_list<std::string_view> path) const;
  std::string uid() const { return text({"metadata", "uid"}); }
  bool is_ending() const { return !text({"metadata", "deletionTimestamp"}).empty(); }
  const json::array& finalizers() const { return find_array(whole, {"metadata", "finalizers"}); }
  // The owner reference that is its controller.
  json::object controller() const;

  // A merge patch that is only for this version of it.
  kube::Write patch(const kube::Resource& kind, json::object changes,
                    std::string_view subresource = {}) const;
  // Nothing if its status has these conditions and fields already. Others stay.
  std::optional<kube::Write> with_status(const kube::Resource& kind, const std::vector<Condition>& conditions,
                                         json::object fields = {}) const;

  bool operator==(const ApiObject&) const = default;
};

}  // namespace ovenbird::network
