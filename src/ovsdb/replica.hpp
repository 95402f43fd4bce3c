#pragma once

#include <string>
#include <unordered_map>

#include "ovsdb/dirty.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::ovsdb {

// What the database holds in the columns of a Schema, whoever wrote it.
class Replica {
 public:
  explicit Replica(const Schema& schema) : schema_(schema) {}

  // The parameters of the monitor_cond request that feeds it.
  std::string monitor_parameters() const;

  void clear() { rows_.clear(); }
  // Applies a <table-updates2>.
  void apply(std::string_view updates, Dirty& dirty);

  const Row* find(const Uuid& uuid) const;
  // For the few rows that are known by name. With no name, any row of the table will do.
  const Row* find(const Table& table, std::string_view name = {}) const;
  void visit_rows(RowVisitor visit) const;
  // Only members that may be ours.
  void visit_members(MemberVisitor visit) const;

 private:
  void apply_to(const RowId& id, JsonValue update, Dirty& dirty);
  void insert(const RowId& id, JsonValue columns, Dirty& dirty);
  void modify(const RowId& id, JsonValue columns, Dirty& dirty);

  const Schema& schema_;
  std::unordered_map<Uuid, Row, UuidHash> rows_;
  JsonParser parser_;
  // Where each of a few names was last found.
  mutable std::map<std::pair<const Table*, std::string>, Uuid> found_;
};

}  // namespace ovenbird::ovsdb
