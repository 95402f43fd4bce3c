#include "ovsdb/diff.hpp"

#include <fmt/format.h>

#include <iterator>

#include "base/containers.hpp"

namespace ovenbird::ovsdb {
namespace {

void write_value(std::string& out, Kind kind, const Datum& datum) {
  if (kind == Kind::map || kind == Kind::shared_map) {
    write_map(out, datum.keys(), datum.values());
  } else if (datum.keys().size() == 1) {
    write_atom(out, datum.keys().front());
  } else if (kind == Kind::string) {
    out += "\"\"";
  } else if (kind == Kind::integer) {
    out += '0';
  } else if (kind == Kind::boolean) {
    out += "false";
  } else {
    write_set(out, datum.keys());
  }
}

// Begins the next entry of a JSON list or object.
std::string& next(std::string& list) { return list.empty() ? list : list += ','; }

void write_column(std::string& columns, const Column& column, const Datum& datum) {
  write_value(next(columns).append("\"").append(column.name).append("\":"), column.kind, datum);
}

std::string& begin_mutation(std::string& mutations, const Column& column, std::string_view mutator) {
  return next(mutations) += fmt::format(R"(["{}","{}",)", column.name, mutator);
}

void mutate_set(std::string& mutations, const Column& column, std::string_view mutator,
                const std::vector<Atom>& atoms) {
  if (atoms.empty()) return;
  write_set(begin_mutation(mutations, column, mutator), atoms);
  mutations += ']';
}

void mutate_shared_map(std::string& mutations, const Column& column, const Datum& wanted,
                       const Datum& actual) {
  std::vector<Atom> keys;
  std::vector<Atom> values;
  for (std::size_t i = 0; i < wanted.keys().size(); ++i) {
    if (const Atom* value = actual.at(wanted.keys()[i]); value != nullptr && *value == wanted.values()[i])
      continue;
    keys.push_back(wanted.keys()[i]);
    values.push_back(wanted.values()[i]);
  }
  if (keys.empty()) return;
  // An insert leaves a key that exists as it is.
  mutate_set(mutations, column, "delete", keys);
  write_map(begin_mutation(mutations, column, "insert"), keys, values);
  mutations += ']';
}

class Differ {
 public:
  Differ(const Desired& desired, const Replica& replica, FunctionRef<bool(const Symbol&)> includes,
         Counters counters)
      : desired_(desired), replica_(replica), includes_(includes), counters_(counters) {}

  Transaction run(const Dirty& dirty) {
    each_member(dirty, [&](const Member& member) {
      const auto* child = std::get_if<Uuid>(&member.child);
      if (child != nullptr && replica_.find(member.parent) == nullptr && desired_.find(member) != nullptr)
        without_parent_.insert(*child);
    });
    each_row(dirty, [&](const Uuid& uuid) { compare_row(uuid); });
    each_member(dirty, [&](const Member& member) { compare_member(member); });
    for (auto& [place, change] : changes_) {
      const Column& column = change.parent.table->columns[place.second];
      // The server refuses a set that names an atom twice.
      sort_unique(change.added);
      std::string mutations;
      mutate_set(mutations, column, "delete", change.removed);
      mutate_set(mutations, column, "insert", change.added);
      operate("mutate", change.parent, fmt::format(R"(,"mutations":[{}])", mutations));
    }
    return std::move(out_);
  }

 private:
  struct Change {
    RowId parent;
    std::vector<Atom> added;
    std::vector<Atom> removed;
  };

  void each_row(const Dirty& dirty, RowVisitor visit) const {
    for (const Uuid& uuid : dirty.rows) visit(uuid);
    if (!dirty.everything) return;
    desired_.visit_rows(visit);
    replica_.visit_rows([&](const Uuid& uuid) {
      if (desired_.find(uuid) == nullptr) visit(uuid);
    });
  }

  void each_member(const Dirty& dirty, MemberVisitor visit) const {
    for (const Member& member : dirty.members) visit(member);
    if (!dirty.everything) return;
    desired_.visit_members(visit);
    replica_.visit_members([&](const Member& member) {
      if (desired_.find(member) == nullptr) visit(member);
    });
  }

  void operate(std::string_view operation, const RowId& id, std::string_view rest,
               std::string_view condition = {}) {
    fmt::format_to(std::back_inserter(out_.operations),
                   R"(,{{"op":"{}","table":"{}","where":[["_uuid","==",["uuid","{}"]]{}]{}}})", operation,
                   id.table->name, id.uuid.str(), condition, rest);
  }

  void compare_row(const Uuid& uuid) {
    const Desired::OwnedRow* wanted = desired_.find(uuid);
    const Row* actual = replica_.find(uuid);
    const Symbol owner = wanted != nullptr ? wanted->owner : Symbol();
    if (!includes_(owner)) return;
    const std::size_t size_before = out_.operations.size();
    if (wanted != nullptr && actual != nullptr) {
      update(wanted->row, *actual);
    } else if (wanted != nullptr) {
      // The server would garbage-collect a row without a parent, so it is inserted together with that.
      if (wanted->row.table().is_root || !without_parent_.contains(uuid)) insert_if_missing(uuid);
    } else if (actual != nullptr && uuid.is_ours() && actual->table().is_root) {
      operate("delete", actual->id(), "");
    }
    if (out_.operations.size() != size_before) out_.owners.insert(owner);
  }

  // Also inserts the rows that it refers to.
  void insert_if_missing(const Uuid& uuid) {
    const Desired::OwnedRow* wanted = desired_.find(uuid);
    if (wanted == nullptr || !uuid.is_ours() || replica_.find(uuid) != nullptr) return;
    if (!includes_(wanted->owner) || !inserted_.insert(uuid).second) return;
    out_.owners.insert(wanted->owner);
    const Row& row = wanted->row;
    std::string columns;
    for (std::size_t i = 0; i < row.table().columns.size(); ++i) {
      if (!row.at(i).empty()) write_column(columns, row.table().columns[i], row.at(i));
      for (const Atom& atom : row.at(i).keys()) {
        if (const auto* target = std::get_if<Uuid>(&atom)) insert_if_missing(*target);
      }
    }
    fmt::format_to(std::back_inserter(out_.operations),
                   R"(,{{"op":"insert","table":"{}","uuid":"{}","row":{{{}}}}})", row.table().name,
                   row.id().uuid.str(), columns);
    desired_.members_of(row.id().uuid, [&](const Member& member) { add_member(row.id(), member); });
  }

  void update(const Row& wanted, const Row& actual) {
    std::string columns;
    std::string mutations;
    for (std::size_t i = 0; i < wanted.table().columns.size(); ++i) {
      const Column& column = wanted.table().columns[i];
      const bool has_no_opinion = wanted.at(i).empty() && !wanted.id().uuid.is_ours();
      if (column.kind == Kind::members || column.kind == Kind::observed || has_no_opinion) continue;
      if (column.kind == Kind::shared_map) {
        mutate_shared_map(mutations, column, wanted.at(i), actual.at(i));
      } else if (column.kind == Kind::counter) {
        if (counters_ == Counters::raise && wanted.at(i).integer() > actual.at(i).integer())
          raise(wanted.id(), column, wanted.at(i).integer());
      } else if (wanted.at(i) != actual.at(i)) {
        write_column(columns, column, wanted.at(i));
      }
    }
    if (!columns.empty()) operate("update", wanted.id(), fmt::format(R"(,"row":{{{}}})", columns));
    if (!mutations.empty()) operate("mutate", wanted.id(), fmt::format(R"(,"mutations":[{}])", mutations));
  }

  // The server checks the number again, since it may have risen since the replica heard of it.
  void raise(const RowId& id, const Column& column, std::int64_t number) {
    operate("update", id, fmt::format(R"(,"row":{{"{}":{}}})", column.name, number),
            fmt::format(R"(,["{}","<",{}])", column.name, number));
  }

  void compare_member(const Member& member) {
    const Row* parent = replica_.find(member.parent);
    if (parent == nullptr) return;
    const bool wanted = desired_.find(member) != nullptr;
    const bool present = parent->at(member.column).contains(member.child);
    if (wanted && !present) add_member(parent->id(), member);
    if (!wanted && present && includes_(Symbol()) && !is_borrowed(member)) {
      change(parent->id(), member).removed.emplace_back(member.child);
      out_.owners.emplace();
    }
  }

  // Another program's row may refer to a root row of ours, such as a load balancer.
  bool is_borrowed(const Member& member) const {
    if (member.parent.is_ours()) return false;
    const Desired::OwnedRow* child = desired_.find(std::get<Uuid>(member.child));
    return child != nullptr && child->row.table().is_root;
  }

  void add_member(const RowId& parent, const Member& member) {
    const Symbol& owner = *desired_.find(member);
    if (!includes_(owner)) return;
    if (const auto* child = std::get_if<Uuid>(&member.child)) insert_if_missing(*child);
    change(parent, member).added.emplace_back(member.child);
    out_.owners.insert(owner);
  }

  Change& change(const RowId& parent, const Member& member) {
    return changes_.try_emplace({member.parent, member.column}, parent).first->second;
  }

  const Desired& desired_;
  const Replica& replica_;
  FunctionRef<bool(const Symbol&)> includes_;
  Counters counters_;
  std::map<std::pair<Uuid, std::uint8_t>, Change> changes_;
  std::set<Uuid> without_parent_;
  std::set<Uuid> inserted_;
  Transaction out_;
};

}  // namespace

Transaction diff(const Desired& desired, const Replica& replica, const Dirty& dirty,
                 FunctionRef<bool(const Symbol&)> includes, Counters counters) {
  return Differ(desired, replica, includes, counters).run(dirty);
}

}  // namespace ovenbird::ovsdb
