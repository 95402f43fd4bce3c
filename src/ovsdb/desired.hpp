#pragma once

#include <memory>

#include "base/function_ref.hpp"
#include "base/symbol.hpp"
#include "ovsdb/dirty.hpp"

namespace ovenbird::ovsdb {

// What every owner wants in one database. A row has one owner. A member may have several, as when two pods
// claim one address, and stays until the last lets go.
class Desired {
 public:
  struct OwnedRow {
    Symbol owner;
    Row row;
    bool operator==(const OwnedRow&) const = default;
  };

  Desired();
  Desired(const Desired& other);
  ~Desired();

  // Replaces the owner's earlier output, and marks only what that changes. False when nothing does.
  bool set(Rows output, Dirty& dirty);

  const OwnedRow* find(const Uuid& uuid) const;
  // The member's first owner, or null when nobody wants it.
  const Symbol* find(const Member& member) const;
  void members_of(const Uuid& parent, FunctionRef<void(const Member&)> visit) const;
  void visit_rows(RowVisitor visit) const;
  // Once for each of its owners.
  void visit_members(MemberVisitor visit) const;

  bool operator==(const Desired& other) const;

 private:
  // Out of this header, since their templates are slow to compile.
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

}  // namespace ovenbird::ovsdb
