#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace ovenbird::ovsdb {

// A column's type, and how it is shared with other writers.
enum class Kind : std::uint8_t {
  // The row's owner decides the whole value.
  string,
  integer,
  boolean,
  optional,
  set,
  map,
  // The row's owner decides the keys that it names. Other programs keep keys here too.
  shared_map,
  // A set that any owner adds to, changed one member at a time. References to other programs' rows stay.
  members,
  // A number that other programs raise too. The row's owner names the least that it may be.
  counter,
  // A single value that is only read.
  observed,
};

struct Column {
  std::string_view name;
  Kind kind;

  bool is_single() const {
    return kind == Kind::string || kind == Kind::integer || kind == Kind::boolean || kind == Kind::optional ||
           kind == Kind::counter || kind == Kind::observed;
  }
};

// The part of a table that we use. Other columns are neither monitored nor written.
struct Table {
  std::string_view name;
  // The server itself deletes a row of any other table once nothing refers to it.
  bool is_root;
  std::span<const Column> columns;

  std::optional<std::size_t> find(std::string_view column) const {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].name == column) return i;
    }
    return std::nullopt;
  }
};

struct Schema {
  std::string_view database;
  std::span<const Table* const> tables;
};

}  // namespace ovenbird::ovsdb
