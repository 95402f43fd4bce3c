#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json_reader.hpp"
#include "base/symbol.hpp"

namespace ovenbird::ovsdb {

struct Uuid {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Uuid> parse(std::string_view text);
  // The same for the same name, and carrying the mark that is_ours() looks for.
  static Uuid derive(std::string_view name);

  // The owner mark is part of the UUID, so it also works in tables without external_ids, and on a bare
  // reference. It includes the version digit 8, which no UUID that ovsdb-server makes up has.
  bool is_ours() const;
  std::string str() const;
  auto operator<=>(const Uuid&) const = default;
};

struct UuidHash {
  std::size_t operator()(const Uuid& uuid) const noexcept {
    std::size_t hash = 0;
    std::memcpy(&hash, uuid.bytes.data(), sizeof hash);
    return hash;
  }
};

inline std::size_t hash_value(const Uuid& uuid) { return UuidHash()(uuid); }

// No column that we use holds reals.
using Atom = std::variant<std::int64_t, bool, Symbol, Uuid>;

using StringMap = std::map<std::string, std::string>;

// The value of a column: a set of atoms, or a map. A single value is a set of one.
class Datum {
 public:
  Datum() = default;
  explicit Datum(std::vector<Atom> keys);
  explicit Datum(const StringMap& map);
  static Datum of(Atom single);
  // A map of one entry.
  Datum(Atom key, Atom value) { insert(std::move(key), std::move(value)); }

  // From RFC 7047's <value> notation.
  static Datum read(JsonValue value);

  bool empty() const { return keys_.empty(); }
  // Sorted. For a map, values() runs alongside.
  const std::vector<Atom>& keys() const { return keys_; }
  const std::vector<Atom>& values() const { return values_; }
  bool contains(const Atom& key) const;
  // The value for a key of a map, or null.
  const Atom* at(const Atom& key) const;

  // These are empty, or zero, when there is no such value.
  std::string_view text() const;
  std::string_view text_at(const std::string& key) const;
  std::int64_t integer() const;

  // Applies an update2 difference: a key that is new is added, one with another value is changed, and one
  // that is the same is removed.
  void toggle(const Datum& difference);

  bool operator==(const Datum&) const = default;
  friend std::size_t hash_value(const Datum& datum);

 private:
  void insert(Atom key, std::optional<Atom> value);

  std::vector<Atom> keys_;
  std::vector<Atom> values_;
};

// Appends the JSON notation.
void write_atom(std::string& out, const Atom& atom);
void write_set(std::string& out, const std::vector<Atom>& atoms);
void write_map(std::string& out, const std::vector<Atom>& keys, const std::vector<Atom>& values);

}  // namespace ovenbird::ovsdb
