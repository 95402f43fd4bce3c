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
  void apply(JsonValue updates, Dirty& dirty);

  const Row* find(const Uuid& uuid) const;
  // These two look at every row. With no name, any row of the table will do.
  const Row* find(const Table& table, std::string_view name = {}) const;
  void mark_all(Dirty& dirty) const;

 private:
  void insert(const RowId& id, JsonValue columns, Dirty& dirty);
  void modify(const RowId& id, JsonValue columns, Dirty& dirty);

  const Schema& schema_;
  std::unordered_map<Uuid, Row, UuidHash> rows_;
};

}  // namespace ovenbird::ovsdb
