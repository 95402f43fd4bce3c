#include "ovsdb/replica.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird::ovsdb {
namespace {

void mark_members(const Row& row, std::size_t column, const Datum& references, Dirty& dirty) {
  for (const Atom& atom : references.keys()) {
    const auto* child = std::get_if<Uuid>(&atom);
    if ((child != nullptr ? *child : row.id().uuid).is_ours())
      dirty.members.insert({row.id().uuid, static_cast<std::uint8_t>(column), atom});
  }
}

void mark(const Row& row, Dirty& dirty) {
  dirty.rows.insert(row.id().uuid);
  for (std::size_t i = 0; i < row.table().columns.size(); ++i) {
    if (row.table().columns[i].kind == Kind::members) mark_members(row, i, row.at(i), dirty);
  }
}

}  // namespace

std::string Replica::monitor_parameters() const {
  const std::string tables = join(schema_.tables, ",", [](const Table* table) {
    return fmt::format(R"("{}":[{{"columns":["{}"]}}])", table->name,
                       join(table->columns, "\",\"", [](const Column& column) { return column.name; }));
  });
  return fmt::format(R"(["{}",null,{{{}}}])", schema_.database, tables);
}

void Replica::apply(JsonValue updates, Dirty& dirty) {
  updates.fields([&](std::string_view table_name, JsonValue rows) {
    const auto table = std::ranges::find(schema_.tables, table_name, &Table::name);
    if (table == schema_.tables.end()) return;
    rows.fields([&](std::string_view key, JsonValue update) {
      const auto uuid = Uuid::parse(key);
      if (!uuid) fail("an OVSDB update has {} for a UUID", quote(key));
      const RowId id{*table, *uuid};
      update.fields([&](std::string_view action, JsonValue columns) {
        if (action == "modify") {
          modify(id, columns, dirty);
        } else if (action != "delete") {
          insert(id, columns, dirty);
        } else if (const auto gone = rows_.extract(id.uuid)) {
          mark(gone.mapped(), dirty);
        }
      });
    });
  });
}

void Replica::insert(const RowId& id, JsonValue columns, Dirty& dirty) {
  Row row(id);
  columns.fields([&](std::string_view name, JsonValue value) {
    if (const auto index = id.table->find(name)) row.set(*index, Datum::read(value));
  });
  mark(row, dirty);
  rows_.insert_or_assign(id.uuid, std::move(row));
}

void Replica::modify(const RowId& id, JsonValue columns, Dirty& dirty) {
  Row* row = lookup(rows_, id.uuid);
  if (row == nullptr || row->id() != id) fail("an OVSDB update changes the unknown row {}", id.uuid.str());
  columns.fields([&](std::string_view name, JsonValue value) {
    const auto index = id.table->find(name);
    if (!index) return;
    const Column& column = id.table->columns[*index];
    Datum difference = Datum::read(value);
    if (column.kind == Kind::members) {
      mark_members(*row, *index, difference, dirty);
    } else {
      dirty.rows.insert(id.uuid);
    }
    if (column.is_single()) {
      row->set(*index, std::move(difference));
    } else {
      row->at(*index).toggle(difference);
    }
  });
}

const Row* Replica::find(const Uuid& uuid) const { return lookup(rows_, uuid); }

const Row* Replica::find(const Table& table, std::string_view name) const {
  for (const auto& [uuid, row] : rows_) {
    if (&row.table() == &table && (name.empty() || row["name"].text() == name)) return &row;
  }
  return nullptr;
}

void Replica::mark_all(Dirty& dirty) const {
  for (const auto& [uuid, row] : rows_) mark(row, dirty);
}

}  // namespace ovenbird::ovsdb
