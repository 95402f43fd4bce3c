#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace ovenbird::operators {

// A read-only Kubernetes object, or a part of one, or nothing. The API server has checked its types, so a
// part that is missing or of another type just reads as absent.
class Document {
 public:
  Document() = default;
  explicit Document(json::value value);

  explicit operator bool() const { return value_ != nullptr; }
  Document operator[](std::string_view key) const;
  // This one if it is there, and otherwise the other.
  Document otherwise(const Document& other) const { return *this ? *this : other; }

  std::string text(std::string_view fallback = {}) const;
  std::int64_t number(std::int64_t fallback = 0) const;
  std::optional<std::int64_t> optional_number() const;
  bool flag(bool fallback = false) const;
  std::vector<Document> items() const;
  std::vector<std::string> texts() const;  // Of its items.
  std::vector<std::pair<std::string, Document>> fields() const;
  std::map<std::string, std::string> text_map() const;
  // Null when it is absent.
  const json::value& value() const;
  json::object object() const;

  // For whole objects.
  std::string name() const { return (*this)["metadata"]["name"].text(); }
  std::string name_space() const { return (*this)["metadata"]["namespace"].text(); }
  std::string uid() const { return (*this)["metadata"]["uid"].text(); }
  std::string resource_version() const { return (*this)["metadata"]["resourceVersion"].text(); }
  std::int64_t generation() const { return (*this)["metadata"]["generation"].number(); }
  std::string created_at() const { return (*this)["metadata"]["creationTimestamp"].text(); }
  std::vector<std::string> finalizers() const { return (*this)["metadata"]["finalizers"].texts(); }
  std::vector<Document> owners() const { return (*this)["metadata"]["ownerReferences"].items(); }
  std::string label(std::string_view key) const { return (*this)["metadata"]["labels"][key].text(); }
  std::string annotation(std::string_view key) const {
    return (*this)["metadata"]["annotations"][key].text();
  }
  bool is_ending() const { return static_cast<bool>((*this)["metadata"]["deletionTimestamp"]); }
  // The owner reference of its controller.
  Document controller() const;
  Document condition(std::string_view type) const;
  bool is(std::string_view condition_type) const {
    return condition(condition_type)["status"].text() == "True";
  }
  std::string message_of(std::string_view condition_type, std::string_view fallback = {}) const {
    return condition(condition_type)["message"].text(fallback);
  }
  // Whether status.observedGeneration is current.
  bool is_observed() const;
  // The decoded value of a Secret's key.
  std::string secret(std::string_view key) const;

 private:
  Document part(const json::value& value) const;

  std::shared_ptr<const json::value> value_;
};

// T::read() of a block that is there.
template <class T, class... More>
std::optional<T> read_optional(const Document& block, const More&... more) {
  return block ? std::optional(T::read(block, more...)) : std::nullopt;
}

// The object or array under a key, made if it is not there.
json::object& object_at(json::object& parent, std::string_view key);
json::array& array_at(json::object& parent, std::string_view key);

// Sets a key, unless the value is absent.
void copy_to(json::object& target, std::string_view key, const Document& value);
// Sets a key, or removes it when the text is empty.
void set_text(json::object& target, std::string_view key, std::string_view text);
// Sets a key, unless there is no value.
template <class T>
void set_optional(json::object& target, std::string_view key, const std::optional<T>& value) {
  if (value) target[key] = *value;
}

// A Kubernetes quantity as a number, or nothing.
std::optional<double> read_quantity(const json::value& value);

}  // namespace ovenbird::operators
