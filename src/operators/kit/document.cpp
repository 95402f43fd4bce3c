#include "operators/kit/document.hpp"

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/text.hpp"

namespace ovenbird::operators {

Document::Document(json::value value) {
  if (!value.is_null()) value_ = std::make_shared<const json::value>(std::move(value));
}

Document Document::part(const json::value& value) const {
  Document out;
  if (!value.is_null()) out.value_ = std::shared_ptr<const json::value>(value_, &value);
  return out;
}

const json::value& Document::value() const {
  static const json::value null;
  return value_ ? *value_ : null;
}

Document Document::operator[](std::string_view key) const {
  const json::value* found = value().is_object() ? value().get_object().if_contains(key) : nullptr;
  return found != nullptr ? part(*found) : Document();
}

std::string Document::text(std::string_view fallback) const {
  return value().is_string() && !value().get_string().empty() ? as_text(value()) : std::string(fallback);
}

std::int64_t Document::number(std::int64_t fallback) const {
  return value().is_int64() ? value().get_int64() : fallback;
}

std::optional<std::int64_t> Document::optional_number() const {
  return value().is_int64() ? std::optional(value().get_int64()) : std::nullopt;
}

bool Document::flag(bool fallback) const { return value().is_bool() ? value().get_bool() : fallback; }

json::object Document::object() const { return value().is_object() ? value().get_object() : json::object(); }

std::vector<Document> Document::items() const {
  if (!value().is_array()) return {};
  return transformed(value().get_array(), [this](const json::value& item) { return part(item); });
}

std::vector<std::string> Document::texts() const {
  return transformed(items(), [](const Document& item) { return item.text(); });
}

std::vector<std::pair<std::string, Document>> Document::fields() const {
  if (!value().is_object()) return {};
  return transformed(value().get_object(), [this](auto& field) {
    return std::pair(std::string(field.key()), part(field.value()));
  });
}

std::map<std::string, std::string> Document::text_map() const {
  std::map<std::string, std::string> out;
  for (const auto& [key, value] : fields()) out[key] = value.text();
  return out;
}

Document Document::controller() const {
  for (const Document& owner : owners()) {
    if (owner["controller"].flag()) return owner;
  }
  return {};
}

Document Document::condition(std::string_view type) const {
  for (const Document& each : (*this)["status"]["conditions"].items()) {
    if (each["type"].text() == type) return each;
  }
  return {};
}

bool Document::is_observed() const {
  return (*this)["status"]["observedGeneration"].number(-1) >= generation();
}

std::string Document::secret(std::string_view key) const {
  return base64_decode((*this)["data"][key].text()).value_or("");
}

json::object& object_at(json::object& parent, std::string_view key) {
  json::value& value = parent[key];
  return value.is_object() ? value.get_object() : value.emplace_object();
}

json::array& array_at(json::object& parent, std::string_view key) {
  json::value& value = parent[key];
  return value.is_array() ? value.get_array() : value.emplace_array();
}

void copy_to(json::object& target, std::string_view key, const Document& value) {
  if (value) target[key] = value.value();
}

void set_text(json::object& target, std::string_view key, std::string_view text) {
  if (text.empty()) {
    target.erase(key);
  } else {
    target[key] = text;
  }
}

std::optional<double> read_quantity(const json::value& value) {
  if (value.is_int64()) return static_cast<double>(value.get_int64());
  return value.is_string() ? parse_quantity(value.get_string()) : std::nullopt;
}

}  // namespace ovenbird::operators
