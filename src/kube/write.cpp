#include "kube/write.hpp"

namespace ovenbird::kube {

Write Write::create(const Resource& kind, const Key& key, json::object object) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.kind;
  object["metadata"].as_object()["name"] = key.name;
  return {"POST", kind.path(key.name_space.view()), std::move(object)};
}

Write Write::patch(const Resource& kind, const Key& key, json::object patch, std::string_view subresource) {
  return {"PATCH", kind.path(key.name_space.view(), key.name).append(subresource), std::move(patch)};
}

Write Write::remove(const Reference& object) {
  return {"DELETE",
          object.resource->path(object.key.name_space.view(), object.key.name),
          {{"preconditions", json::object{{"uid", object.uid}}}}};
}

}  // namespace ovenbird::kube
