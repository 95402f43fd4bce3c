#include "ovsdb/desired.hpp"

#include "base/containers.hpp"

namespace ovenbird::ovsdb {

bool Desired::set(Rows output, Dirty& dirty) {
  const Symbol owner(output.owner);
  Holdings now{.members = std::move(output.members)};
  bool changed = false;
  const auto mark = [&](const auto& item) {
    dirty.mark(item);
    changed = true;
  };

  for (Row& row : output.rows) {
    const Uuid uuid = row.id().uuid;
    now.rows.push_back(uuid);
    if (const OwnedRow* before = find(uuid); before != nullptr && before->row == row) continue;
    rows_.insert_or_assign(uuid, OwnedRow{owner, std::move(row)});
    mark(uuid);
  }
  for (const Member& member : now.members) {
    if (members_.emplace(member, owner).second) mark(member);
  }
  sort_unique(now.rows);
  sort_unique(now.members);
  now.members.shrink_to_fit();

  Holdings& held = owners_[owner];
  for (const Uuid& uuid : held.rows) {
    if (!std::ranges::binary_search(now.rows, uuid) && rows_.erase(uuid) > 0) mark(uuid);
  }
  for (const Member& member : held.members) {
    if (!std::ranges::binary_search(now.members, member) && members_.erase({member, owner}) > 0) mark(member);
  }
  held = std::move(now);
  if (held.rows.empty() && held.members.empty()) owners_.erase(owner);
  return changed;
}

const Desired::OwnedRow* Desired::find(const Uuid& uuid) const { return lookup(rows_, uuid); }

const Symbol* Desired::find(const Member& member) const {
  const auto at = members_.lower_bound({member, Symbol()});
  return at != members_.end() && at->first == member ? &at->second : nullptr;
}

void Desired::members_of(const Uuid& parent, FunctionRef<void(const Member&)> visit) const {
  for (auto at = members_.lower_bound({Member{.parent = parent}, Symbol()});
       at != members_.end() && at->first.parent == parent; ++at) {
    visit(at->first);
  }
}

void Desired::visit_rows(RowVisitor visit) const {
  for (const auto& [uuid, row] : rows_) visit(uuid);
}

void Desired::visit_members(MemberVisitor visit) const {
  for (const auto& [member, owner] : members_) visit(member);
}

}  // namespace ovenbird::ovsdb
