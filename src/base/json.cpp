#include "base/json.hpp"

#include <boost/json/parse.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird {

json::value parse_value(std::string_view text, std::size_t max_depth) {
  json::parse_options options;
  options.max_depth = max_depth;
  boost::system::error_code error;
  json::value value = json::parse(text, error, {}, options);
  if (error) fail("malformed JSON: {}", error.message());
  return value;
}

json::object parse_object(std::string_view text, std::size_t max_depth) {
  json::value value = parse_value(text, max_depth);
  if (!value.is_object()) fail("expected a JSON object");
  return std::move(value.get_object());
}

const json::value* find_value(const json::object& root, std::initializer_list<std::string_view> path) {
  const json::object* parent = &root;
  const json::value* value = nullptr;
  for (const std::string_view key : path) {
    value = parent != nullptr ? parent->if_contains(key) : nullptr;
    if (value == nullptr || value->is_null()) return nullptr;
    parent = value->if_object();
  }
  return value;
}

std::string find_text(const json::object& root, std::initializer_list<std::string_view> path) {
  const json::value* value = find_value(root, path);
  if (value == nullptr) return {};
  if (!value->is_string()) fail("{} must be a string", join(path, "."));
  return as_text(*value);
}

std::int64_t find_integer(const json::object& root, std::initializer_list<std::string_view> path) {
  const json::value* value = find_value(root, path);
  if (value == nullptr) return 0;
  if (!value->is_int64()) fail("{} must be an integer", join(path, "."));
  return value->get_int64();
}

const json::array& find_array(const json::object& root, std::initializer_list<std::string_view> path) {
  static const json::array empty;
  const json::value* value = find_value(root, path);
  if (value == nullptr) return empty;
  if (!value->is_array()) fail("{} must be an array", join(path, "."));
  return value->get_array();
}

const json::object& as_object(const json::value& value) {
  if (!value.is_object()) fail("expected a JSON object");
  return value.get_object();
}

std::string as_text(const json::value& value) {
  if (!value.is_string()) fail("expected a JSON string");
  return {value.get_string().data(), value.get_string().size()};
}

}  // namespace ovenbird
