#pragma once

#include <set>

#include "base/function_ref.hpp"
#include "ovsdb/rows.hpp"

namespace ovenbird::ovsdb {

// Where what is wanted and what is there may differ. A change on either side adds to it.
struct Dirty {
  // Past this, comparing everything is about as quick, and needs no list.
  static constexpr std::size_t kMaxListed = 4000;

  std::set<Uuid> rows;
  std::set<Member> members;
  bool everything = false;

  void mark(const Uuid& row) { add(rows, row); }
  void mark(const Member& member) { add(members, member); }
  bool empty() const { return !everything && rows.empty() && members.empty(); }

 private:
  template <class T>
  void add(std::set<T>& list, const T& item) {
    if (!everything) list.insert(item);
    if (rows.size() + members.size() > kMaxListed) *this = {.everything = true};
  }
};

using RowVisitor = FunctionRef<void(const Uuid&)>;
using MemberVisitor = FunctionRef<void(const Member&)>;

}  // namespace ovenbird::ovsdb
