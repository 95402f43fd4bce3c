#include "base/json_reader.hpp"

#include <simdjson.h>

#include "base/error.hpp"

namespace ovenbird {
namespace {

namespace ondemand = simdjson::ondemand;

// Larger buffers are freed after use, so that one initial list does not stay resident.
constexpr std::size_t kKeptCapacity = std::size_t{256} * 1024;

template <class T>
T take(simdjson::simdjson_result<T> result, const char* wanted) {
  T value;
  const simdjson::error_code error = std::move(result).get(value);
  if (error == simdjson::INCORRECT_TYPE) fail("expected {}", wanted);
  if (error != simdjson::SUCCESS) fail("malformed JSON: {}", simdjson::error_message(error));
  return value;
}

}  // namespace

struct JsonValue::Cursor {
  ondemand::value value;
};

JsonValue::Type JsonValue::type() const {
  switch (take(cursor_->value.type(), "a value")) {
    case ondemand::json_type::array: return Type::array;
    case ondemand::json_type::object: return Type::object;
    case ondemand::json_type::number: return Type::number;
    case ondemand::json_type::string: return Type::string;
    case ondemand::json_type::boolean: return Type::boolean;
    default: return Type::null;
  }
}

void JsonValue::fields(FunctionRef<void(std::string_view, JsonValue)> visit) const {
  if (type() == Type::null) return;
  for (auto entry : take(cursor_->value.get_object(), "an object")) {
    ondemand::field field = take(std::move(entry), "a field");
    const std::string_view key = take(field.unescaped_key(), "a key");
    Cursor child{field.value()};
    visit(key, JsonValue(child));
  }
}

void JsonValue::field(std::string_view name, FunctionRef<void(JsonValue)> visit) const {
  fields([&](std::string_view key, JsonValue value) {
    if (key == name) visit(value);
  });
}

void JsonValue::elements(FunctionRef<void(JsonValue)> visit) const {
  if (type() == Type::null) return;
  for (auto element : take(cursor_->value.get_array(), "an array")) {
    Cursor child{take(element, "an element")};
    visit(JsonValue(child));
  }
}

std::string_view JsonValue::text() const {
  return type() == Type::null ? std::string_view() : take(cursor_->value.get_string(), "a string");
}

std::int64_t JsonValue::integer() const {
  return type() == Type::null ? 0 : take(cursor_->value.get_int64(), "an integer");
}

bool JsonValue::boolean() const {
  return type() != Type::null && take(cursor_->value.get_bool(), "true or false");
}

std::string_view JsonValue::source() const {
  return take(simdjson::to_json_string(cursor_->value), "a value");
}

struct JsonParser::State {
  ondemand::parser parser;
  std::string padded;
};

JsonParser::JsonParser() = default;
JsonParser::~JsonParser() = default;

void JsonParser::parse(std::string_view document, FunctionRef<void(JsonValue)> visit) {
  std::unique_ptr<State> state = state_ ? std::move(state_) : std::make_unique<State>();
  state->padded.reserve(document.size() + simdjson::SIMDJSON_PADDING);
  state->padded.assign(document).append(simdjson::SIMDJSON_PADDING, ' ');
  ondemand::document root =
      take(state->parser.iterate(state->padded.data(), document.size(), state->padded.size()), "a document");
  if (take(root.is_scalar(), "a document")) fail("expected a JSON object or array");
  JsonValue::Cursor cursor{take(root.get_value(), "a document")};
  visit(JsonValue(cursor));
  if (document.size() <= kKeptCapacity) state_ = std::move(state);
}

}  // namespace ovenbird
