#include "ovsdb/replica.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "ovsdb/framer.hpp"

namespace ovenbird::ovsdb {
namespace {

void visit_column(const Row& row, std::size_t column, const Datum& references, MemberVisitor visit) {
  for (const Atom& atom : references.keys()) {
    const auto* child = std::get_if<Uuid>(&atom);
    if ((child != nullptr ? *child : row.id().uuid).is_ours())
      visit(Member{row.id().uuid, static_cast<std::uint8_t>(column), atom});
  }
}

void visit_columns(const Row& row, MemberVisitor visit) {
  for (std::size_t i = 0; i < row.table().columns.size(); ++i) {
    if (row.table().columns[i].kind == Kind::members) visit_column(row, i, row.at(i), visit);
  }
}

void mark(const Row& row, Dirty& dirty) {
  dirty.mark(row.id().uuid);
  if (!dirty.everything) visit_columns(row, [&](const Member& member) { dirty.mark(member); });
}

}  // namespace

std::string Replica::monitor_parameters() const {
  const std::string tables = join(schema_.tables, ",", [](const Table* table) {
    return fmt::format(R"("{}":[{{"columns":["{}"]}}])", table->name,
                       join(table->columns, "\",\"", [](const Column& column) { return column.name; }));
  });
  return fmt::format(R"(["{}",null,{{{}}}])", schema_.database, tables);
}

void Replica::apply(std::string_view updates, Dirty& dirty) {
  split_json(updates, [&](std::string_view table_name, std::string_view rows) {
    const auto table = std::ranges::find(schema_.tables, table_name, &Table::name);
    if (table == schema_.tables.end()) return;
    split_json(rows, [&](std::string_view key, std::string_view text) {
      const auto uuid = Uuid::parse(key);
      if (!uuid) fail("an OVSDB update has {} for a UUID", quote(key));
      parser_.parse(text, [&](JsonValue update) { apply_to({*table, *uuid}, update, dirty); });
    });
  });
}

void Replica::apply_to(const RowId& id, JsonValue update, Dirty& dirty) {
  update.fields([&](std::string_view action, JsonValue columns) {
    if (action == "modify") {
      modify(id, columns, dirty);
    } else if (action != "delete") {
      insert(id, columns, dirty);
    } else if (const auto gone = rows_.extract(id.uuid)) {
      mark(gone.mapped(), dirty);
    }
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
      visit_column(*row, *index, difference, [&](const Member& member) { dirty.mark(member); });
    } else {
      dirty.mark(id.uuid);
    }
    if (column.is_single()) {
      row->set(*index, std::move(difference));
    } else {
      row->toggle(*index, difference);
    }
  });
}

const Row* Replica::find(const Uuid& uuid) const { return lookup(rows_, uuid); }

const Row* Replica::find(const Table& table, std::string_view name) const {
  const auto is_it = [&](const Row& row) {
    return &row.table() == &table && (name.empty() || row["name"].text() == name);
  };
  Uuid& last = found_[{&table, std::string(name)}];
  if (const Row* row = find(last); row != nullptr && is_it(*row)) return row;
  for (const auto& [uuid, row] : rows_) {
    if (is_it(row)) return find(last = uuid);
  }
  return nullptr;
}

void Replica::visit_rows(RowVisitor visit) const {
  for (const auto& [uuid, row] : rows_) visit(uuid);
}

void Replica::visit_members(MemberVisitor visit) const {
  for (const auto& [uuid, row] : rows_) visit_columns(row, visit);
}

}  // namespace ovenbird::ovsdb
