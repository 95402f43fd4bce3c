#include "ovsdb/datum.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <charconv>

#include "base/containers.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::ovsdb {
namespace {

// Every UUID of ours reads xxxxxxxx-xxxx-80b1-bd00-xxxxxxxxxxxx. This must never change.
constexpr std::array<std::uint8_t, 4> kMark = {0x80, 0xb1, 0xbd, 0x00};
constexpr std::size_t kMarkAt = 6;

constexpr bool dash_before(std::size_t byte) { return byte == 4 || byte == 6 || byte == 8 || byte == 10; }

Uuid read_uuid(JsonValue value) {
  const std::string_view text = value.text();
  if (const auto uuid = Uuid::parse(text)) return *uuid;
  fail("{} is not a UUID", quote(text));
}

// Reads [tag, content].
void read_tagged(JsonValue value, FunctionRef<void(std::string_view, JsonValue)> visit) {
  std::string_view tag;
  int count = 0;
  value.elements([&](JsonValue element) {
    if (count == 0) tag = element.text();
    if (count == 1) visit(tag, element);
    ++count;
  });
  if (count != 2) fail("an OVSDB value has {} parts, not 2", count);
}

Atom read_atom(JsonValue value) {
  switch (value.type()) {
    case JsonValue::Type::string: return Symbol(value.text());
    case JsonValue::Type::number: return value.integer();
    case JsonValue::Type::boolean: return value.boolean();
    default: break;
  }
  Uuid uuid;
  read_tagged(value, [&](std::string_view, JsonValue content) { uuid = read_uuid(content); });
  return uuid;
}

std::string_view text_of(const Atom* atom) {
  const auto* text = std::get_if<Symbol>(atom);
  return text != nullptr ? text->view() : std::string_view();
}

void write_string(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

}  // namespace

std::optional<Uuid> Uuid::parse(std::string_view text) {
  if (text.size() != 36) return std::nullopt;
  Uuid uuid;
  const char* at = &text.front();
  for (std::size_t i = 0; i < uuid.bytes.size(); ++i, at += 2) {
    if (dash_before(i) && *at++ != '-') return std::nullopt;
    if (std::from_chars(at, at + 2, uuid.bytes[i], 16).ptr != at + 2) return std::nullopt;
  }
  return uuid;
}

Uuid Uuid::derive(std::string_view name) {
  Uuid uuid;
  std::copy_n(sha256(name).begin(), uuid.bytes.size(), uuid.bytes.begin());
  std::ranges::copy(kMark, uuid.bytes.begin() + kMarkAt);
  return uuid;
}

bool Uuid::is_ours() const { return std::equal(kMark.begin(), kMark.end(), bytes.begin() + kMarkAt); }

std::string Uuid::str() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  out.reserve(36);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (dash_before(i)) out += '-';
    out += kDigits[bytes[i] >> 4];
    out += kDigits[bytes[i] & 15];
  }
  return out;
}

Datum::Datum(std::vector<Atom> keys) : keys_(std::move(keys)) { sort_unique(keys_); }

Datum::Datum(const StringMap& map) {
  keys_.reserve(map.size());
  values_.reserve(map.size());
  for (const auto& [key, value] : map) {
    keys_.emplace_back(key);
    values_.emplace_back(value);
  }
}

Datum Datum::of(Atom single) {
  Datum datum;
  datum.keys_.push_back(std::move(single));
  return datum;
}

Datum Datum::read(JsonValue value) {
  if (value.type() != JsonValue::Type::array) return of(read_atom(value));
  Datum datum;
  read_tagged(value, [&](std::string_view tag, JsonValue content) {
    if (tag == "uuid") {
      datum.keys_.emplace_back(read_uuid(content));
    } else if (tag == "set") {
      content.elements([&](JsonValue element) { datum.insert(read_atom(element), std::nullopt); });
    } else if (tag == "map") {
      content.elements([&](JsonValue pair) {
        std::array<Atom, 2> atoms;
        std::size_t count = 0;
        pair.elements([&](JsonValue element) { atoms[count++ % 2] = read_atom(element); });
        if (count != 2) fail("an OVSDB map has an entry that is not a pair");
        datum.insert(std::move(atoms[0]), std::move(atoms[1]));
      });
    } else {
      fail("an OVSDB value has the unknown tag {}", quote(tag));
    }
  });
  return datum;
}

// The server sends atoms in order, so this almost always appends.
void Datum::insert(Atom key, std::optional<Atom> value) {
  const auto at = keys_.empty() || keys_.back() < key ? keys_.end() : std::ranges::lower_bound(keys_, key);
  if (value) values_.insert(values_.begin() + (at - keys_.begin()), std::move(*value));
  keys_.insert(at, std::move(key));
}

bool Datum::contains(const Atom& key) const { return std::ranges::binary_search(keys_, key); }

const Atom* Datum::at(const Atom& key) const {
  const auto found = std::ranges::lower_bound(keys_, key);
  return found == keys_.end() || *found != key || values_.empty() ? nullptr : &values_[found - keys_.begin()];
}

std::string_view Datum::text() const { return text_of(keys_.data()); }

std::string_view Datum::text_at(const std::string& key) const { return text_of(at(key)); }

std::int64_t Datum::integer() const {
  const auto* number = std::get_if<std::int64_t>(keys_.data());
  return number != nullptr ? *number : 0;
}

void Datum::toggle(const Datum& difference) {
  const bool is_map = !difference.values_.empty();
  if (!empty() && !difference.empty() && is_map == values_.empty())
    fail("an OVSDB update mixes a set and a map");
  for (std::size_t i = 0; i < difference.keys_.size(); ++i) {
    const Atom& key = difference.keys_[i];
    const auto found = std::ranges::lower_bound(keys_, key);
    const auto index = found - keys_.begin();
    if (found == keys_.end() || *found != key) {
      insert(key, is_map ? std::optional(difference.values_[i]) : std::nullopt);
    } else if (is_map && values_[index] != difference.values_[i]) {
      values_[index] = difference.values_[i];
    } else {
      keys_.erase(found);
      if (is_map) values_.erase(values_.begin() + index);
    }
  }
  if (keys_.empty()) *this = Datum();
}

// Of a sample, so that one more member in a large set costs little.
std::size_t hash_value(const Datum& datum) {
  constexpr std::size_t kSamples = 16;
  std::size_t hash = datum.keys_.size();
  for (const std::vector<Atom>* atoms : {&datum.keys_, &datum.values_}) {
    for (std::size_t at = 0; at < atoms->size(); at += 1 + atoms->size() / kSamples)
      boost::hash_combine(hash, (*atoms)[at]);
  }
  return hash;
}

void write_atom(std::string& out, const Atom& atom) {
  if (const auto* text = std::get_if<Symbol>(&atom)) {
    write_string(out, text->view());
  } else if (const auto* uuid = std::get_if<Uuid>(&atom)) {
    out.append(R"(["uuid",")").append(uuid->str()).append("\"]");
  } else if (const auto* flag = std::get_if<bool>(&atom)) {
    out += *flag ? "true" : "false";
  } else {
    out += std::to_string(std::get<std::int64_t>(atom));
  }
}

void write_set(std::string& out, const std::vector<Atom>& atoms) {
  out += R"(["set",[)";
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    if (i > 0) out += ',';
    write_atom(out, atoms[i]);
  }
  out += "]]";
}

void write_map(std::string& out, const std::vector<Atom>& keys, const std::vector<Atom>& values) {
  out += R"(["map",[)";
  for (std::size_t i = 0; i < keys.size(); ++i) {
    out += i > 0 ? ",[" : "[";
    write_atom(out, keys[i]);
    out += ',';
    write_atom(out, values[i]);
    out += ']';
  }
  out += "]]";
}

}  // namespace ovenbird::ovsdb
