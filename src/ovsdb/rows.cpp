#include "ovsdb/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace ovenbird::ovsdb {
namespace {

std::size_t index_of(const Table& table, std::string_view column) {
  if (const auto index = table.find(column)) return *index;
  throw std::logic_error(fmt::format("the column {}.{} is not declared", table.name, column));
}

}  // namespace

RowId RowId::of(std::string_view owner, const Table& table, std::string_view name) {
  return {&table, Uuid::derive(fmt::format("{}\n{}\n{}", owner, table.name, name))};
}

Row& Row::set(std::size_t index, Datum datum) {
  const Kind kind = table().columns[index].kind;
  const bool is_default = (kind == Kind::string && datum.text().empty()) ||
                          (kind == Kind::integer && datum.integer() == 0) ||
                          (kind == Kind::boolean && !datum.contains(true));
  columns_[index] = is_default ? Datum() : std::move(datum);
  return *this;
}

Row& Row::set(std::string_view column, std::string text) {
  return set(index_of(table(), column), Datum::of(std::move(text)));
}

Row& Row::set(std::string_view column, std::int64_t number) {
  return set(index_of(table(), column), Datum::of(number));
}

Row& Row::set(std::string_view column, const RowId& reference) {
  return set(index_of(table(), column), Datum::of(reference.uuid));
}

Row& Row::set_all(std::string_view column, const std::vector<std::string>& texts) {
  return set(index_of(table(), column), Datum(std::vector<Atom>(texts.begin(), texts.end())));
}

Row& Row::set_map(std::string_view column, const StringMap& map) {
  return set(index_of(table(), column), Datum(map));
}

Row& Row::set_entry(std::string_view column, const Symbol& key, std::int64_t number) {
  const Atom* old = (*this)[column].at(key);
  return old != nullptr && *old == Atom(number) ? *this
                                                : toggle(index_of(table(), column), Datum(key, number));
}

Row& Row::add_entries(std::string_view column, const StringMap& more) {
  return toggle(index_of(table(), column), Datum(more));
}

Row& Row::toggle(std::size_t index, const Datum& difference) {
  Datum datum = columns_[index].take();
  datum.toggle(difference);
  columns_[index] = std::move(datum);
  return *this;
}

Row& Row::set_true(std::string_view column) { return set(index_of(table(), column), Datum::of(true)); }

const Datum& Row::operator[](std::string_view column) const { return at(index_of(table(), column)); }

Row& Rows::add(const Table& table, const std::string& name) {
  Row& row = rows.emplace_back(RowId::of(owner, table, name));
  if (const auto at = table.find("name"); at && table.columns[*at].kind == Kind::string)
    row.set("name", name);
  if (table.find("external_ids")) row.set_map("external_ids", {{"ovenbird-owner", owner}});
  return row;
}

Row& Rows::add(const RowId& parent, std::string_view column, const Table& table, const std::string& name) {
  Row& row = add(table, name);
  attach(parent, column, row.id());
  return row;
}

Row& Rows::added(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(rows, RowId::of(owner, table, name), &Row::id);
  if (found == rows.end()) throw std::logic_error(fmt::format("{} has no {} {}", owner, table.name, name));
  return *found;
}

void Rows::attach(const RowId& parent, std::string_view column, const RowId& child) {
  members.push_back({parent.uuid, static_cast<std::uint8_t>(index_of(*parent.table, column)), child.uuid});
}

void Rows::attach(const RowId& parent, std::string_view column, std::string text) {
  members.push_back(
      {parent.uuid, static_cast<std::uint8_t>(index_of(*parent.table, column)), std::move(text)});
}

}  // namespace ovenbird::ovsdb
