#include "kube/object.hpp"

#include "base/text.hpp"

namespace ovenbird::kube {

std::string Resource::path(std::string_view name_space, std::string_view name) const {
  std::string out = api_version.contains('/') ? "/apis/" : "/api/";
  out += api_version;
  if (!name_space.empty()) out += "/namespaces/" + url_escape(name_space);
  out.append("/").append(plural);
  if (!name.empty()) out += "/" + url_escape(name);
  return out;
}

std::string Key::str() const { return name_space.empty() ? name : name_space.str() + "/" + name; }

bool Head::read(std::string_view field, JsonValue value) {
  if (field == "name") {
    key.name = value.text();
  } else if (field == "namespace") {
    key.name_space = value.text();
  } else if (field == "resourceVersion") {
    resource_version = value.text();
  } else {
    return false;
  }
  return true;
}

}  // namespace ovenbird::kube
