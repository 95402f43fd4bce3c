#pragma once

#include <set>

#include "ovsdb/rows.hpp"

namespace ovenbird::ovsdb {

// Where what is wanted and what is there may differ. A change on either side adds to it.
struct Dirty {
  std::set<Uuid> rows;
  std::set<Member> members;

  bool empty() const { return rows.empty() && members.empty(); }
};

}  // namespace ovenbird::ovsdb
