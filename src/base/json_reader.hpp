#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "base/function_ref.hpp"

namespace ovenbird {

// One value of a document that is being read front to back. It can be read once, and what is not asked for
// is skipped unparsed. Null reads as empty. A value of another type than the one asked for is an Error.
class JsonValue {
 public:
  enum class Type { null, boolean, number, string, array, object };

  Type type() const;
  void fields(FunctionRef<void(std::string_view, JsonValue)> visit) const;
  // Visits one field of an object, if it has it.
  void field(std::string_view name, FunctionRef<void(JsonValue)> visit) const;
  // The text of each of those fields of an object.
  template <std::size_t N>
  std::array<std::string_view, N> texts(const std::string_view (&names)[N]) const {
    std::array<std::string_view, N> found;
    fields([&](std::string_view name, JsonValue value) {
      if (const auto* at = std::ranges::find(names, name); at != names + N) found[at - names] = value.text();
    });
    return found;
  }
  void elements(FunctionRef<void(JsonValue)> visit) const;
  // Valid until the parser's next document.
  std::string_view text() const;
  std::int64_t integer() const;
  bool boolean() const;
  // The value as it was written.
  std::string_view source() const;

 private:
  friend class JsonParser;
  struct Cursor;
  explicit JsonValue(Cursor& cursor) : cursor_(&cursor) {}

  Cursor* cursor_;
};

// Reads objects and arrays without building a tree. Reuse one parser for a stream of documents.
class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  void parse(std::string_view document, FunctionRef<void(JsonValue)> visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovenbird
