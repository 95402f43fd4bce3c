#include "ovsdb/desired.hpp"

#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/key.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>

#include "base/containers.hpp"

namespace ovenbird::ovsdb {
namespace {

namespace multi = boost::multi_index;

struct OwnedMember {
  Member member;
  Symbol owner;
  auto operator<=>(const OwnedMember&) const = default;
};

const Uuid& uuid_of(const Desired::OwnedRow& owned) { return owned.row.id().uuid; }

// Each item is one allocation, and an owner takes none: a large cluster has an owner for each pod.
template <class T, class FirstIndex>
using ByOwnerToo = multi::multi_index_container<
    T, multi::indexed_by<FirstIndex, multi::hashed_non_unique<multi::key<&T::owner>>>>;

template <class Table, class Predicate>
void erase_of_owner(Table& table, const Symbol& owner, Predicate goes) {
  auto& by_owner = table.template get<1>();
  for (auto [at, end] = by_owner.equal_range(owner); at != end;) at = goes(*at) ? by_owner.erase(at) : ++at;
}

}  // namespace

struct Desired::Tables {
  ByOwnerToo<OwnedRow, multi::hashed_unique<multi::key<uuid_of>>> rows;
  ByOwnerToo<OwnedMember, multi::ordered_unique<multi::identity<OwnedMember>>> members;
};

Desired::Desired() : tables_(std::make_unique<Tables>()) {}

Desired::Desired(const Desired& other) : tables_(std::make_unique<Tables>(*other.tables_)) {}

Desired::~Desired() = default;

bool Desired::set(Rows output, Dirty& dirty) {
  const Symbol owner(output.owner);
  bool changed = false;
  const auto mark = [&](const auto& item) {
    dirty.mark(item);
    return changed = true;
  };

  std::vector<Uuid> uuids = transformed(output.rows, [](const Row& row) { return row.id().uuid; });
  sort_unique(uuids);
  sort_unique(output.members);
  erase_of_owner(tables_->rows, owner, [&](const OwnedRow& held) {
    return !std::ranges::binary_search(uuids, uuid_of(held)) && mark(uuid_of(held));
  });
  erase_of_owner(tables_->members, owner, [&](const OwnedMember& held) {
    return !std::ranges::binary_search(output.members, held.member) && mark(held.member);
  });

  for (Row& row : output.rows) {
    OwnedRow now{owner, std::move(row)};
    if (const OwnedRow* before = find(uuid_of(now)); before != nullptr && *before == now) continue;
    mark(uuid_of(now));
    tables_->rows.erase(uuid_of(now));
    tables_->rows.insert(std::move(now));
  }
  for (const Member& member : output.members) {
    if (tables_->members.insert({member, owner}).second) mark(member);
  }
  return changed;
}

const Desired::OwnedRow* Desired::find(const Uuid& uuid) const {
  const auto at = tables_->rows.find(uuid);
  return at != tables_->rows.end() ? &*at : nullptr;
}

const Symbol* Desired::find(const Member& member) const {
  const auto at = tables_->members.lower_bound(OwnedMember{member});
  return at != tables_->members.end() && at->member == member ? &at->owner : nullptr;
}

void Desired::members_of(const Uuid& parent, FunctionRef<void(const Member&)> visit) const {
  for (auto at = tables_->members.lower_bound(OwnedMember{{.parent = parent}});
       at != tables_->members.end() && at->member.parent == parent; ++at) {
    visit(at->member);
  }
}

void Desired::visit_rows(RowVisitor visit) const {
  for (const OwnedRow& each : tables_->rows) visit(uuid_of(each));
}

void Desired::visit_members(MemberVisitor visit) const {
  for (const OwnedMember& each : tables_->members) visit(each.member);
}

bool Desired::operator==(const Desired& other) const {
  return tables_->rows == other.tables_->rows && tables_->members == other.tables_->members;
}

}  // namespace ovenbird::ovsdb
