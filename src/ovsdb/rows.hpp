#pragma once

#include <list>
#include <string>
#include <vector>

#include "base/interned.hpp"
#include "ovsdb/datum.hpp"
#include "ovsdb/schema.hpp"

namespace ovenbird::ovsdb {

struct RowId {
  const Table* table = nullptr;
  Uuid uuid;

  // The row that an owner makes under a name. References need no look-up.
  static RowId of(std::string_view owner, const Table& table, std::string_view name);
  bool operator==(const RowId&) const = default;
};

// A column that is not set has its type's default, which is stored as an empty Datum.
class Row {
 public:
  explicit Row(const RowId& id) : id_(id), columns_(id.table->columns.size()) {}

  const RowId& id() const { return id_; }
  const Table& table() const { return *id_.table; }

  Row& set(std::string_view column, std::string text);
  Row& set(std::string_view column, std::int64_t number);
  Row& set(std::string_view column, const RowId& reference);
  Row& set_all(std::string_view column, const std::vector<std::string>& texts);
  Row& set_map(std::string_view column, const StringMap& map);
  Row& set_entry(std::string_view column, const Symbol& key, std::int64_t number);
  // The map must have none of these keys yet.
  Row& add_entries(std::string_view column, const StringMap& more);
  Row& set_true(std::string_view column);
  Row& set(std::size_t index, Datum datum);

  const Datum& operator[](std::string_view column) const;
  const Datum& at(std::size_t index) const { return *columns_[index]; }
  // As Datum::toggle().
  Row& toggle(std::size_t index, const Datum& difference);

  bool operator==(const Row&) const = default;

 private:
  RowId id_;
  // Most values are held twice, as wanted and as there, and many rows have the same options.
  std::vector<Interned<Datum>> columns_;
};

// One reference or text in a `members` column.
struct Member {
  Uuid parent;
  std::uint8_t column = 0;
  Atom child;

  auto operator<=>(const Member&) const = default;
};

// All that one owner wants in a database: a translator's output.
struct Rows {
  explicit Rows(std::string owner_key) : owner(std::move(owner_key)) {}

  // A row of this owner. The name tells it from the owner's other rows in the table, and fills the `name`
  // column where one is required. The owner's key goes into external_ids, for people to read.
  Row& add(const Table& table, const std::string& name);
  // The same, as a member of another row, which any owner may have made.
  Row& add(const RowId& parent, std::string_view column, const Table& table, const std::string& name);
  // One that an earlier translator of this owner has added.
  Row& added(const Table& table, std::string_view name);
  // Columns to set in a row that another program made. It is never inserted or deleted.
  Row& amend(const RowId& id) { return rows.emplace_back(id); }
  void attach(const RowId& parent, std::string_view column, const RowId& child);
  // The parent must be a row of ours, since text carries no owner mark.
  void attach(const RowId& parent, std::string_view column, std::string text);

  std::string owner;
  std::list<Row> rows;
  std::vector<Member> members;
};

}  // namespace ovenbird::ovsdb
