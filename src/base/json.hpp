#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <initializer_list>
#include <string>
#include <string_view>

// JSON as a tree, for documents that we build and for small ones that we read. Bulk goes through JsonParser.
namespace ovenbird {

namespace json = boost::json;

// For what the API server sends, whose managed fields nest deeply.
inline constexpr std::size_t kDeepestJson = 256;

// Text that is malformed, or nests deeper, is an Error.
json::value parse_value(std::string_view text, std::size_t max_depth = kDeepestJson);
json::object parse_object(std::string_view text, std::size_t max_depth = 32);

// The value at a path of keys, or null when a step is missing or JSON's null.
const json::value* find_value(const json::object& root, std::initializer_list<std::string_view> path);

// These give an empty value when the path leads nowhere. A value of another type is an Error.
std::string find_text(const json::object& root, std::initializer_list<std::string_view> path);
std::int64_t find_integer(const json::object& root, std::initializer_list<std::string_view> path);
const json::array& find_array(const json::object& root, std::initializer_list<std::string_view> path);

const json::object& as_object(const json::value& value);
std::string as_text(const json::value& value);

// The str() of each item.
template <class Range>
json::array text_array(const Range& items) {
  json::array out;
  for (const auto& item : items) out.emplace_back(item.str());
  return out;
}

}  // namespace ovenbird
