#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/json.hpp"
#include "kube/object.hpp"

namespace ovenbird::kube {

// A change to one object, for a Writer to carry out.
struct Write {
  std::string method;
  std::string path;
  json::object body;

  static Write create(const Resource& kind, const Key& key, json::object object);
  // A merge patch. A uid or a resourceVersion in its metadata is a precondition.
  static Write patch(const Resource& kind, const Key& key, json::object patch,
                     std::string_view subresource = {});
  static Write remove(const Reference& object);

  bool operator==(const Write&) const = default;
};

// Replaces the write that is pending under that name. Without a value, it only cancels that.
using WriteSink = std::function<void(const std::string& name, std::optional<Write>)>;

}  // namespace ovenbird::kube
