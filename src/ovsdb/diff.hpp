#pragma once

#include <set>
#include <string>

#include "ovsdb/desired.hpp"
#include "ovsdb/replica.hpp"

namespace ovenbird::ovsdb {

struct Transaction {
  // The operations in JSON, each preceded by a comma. Empty when nothing differs.
  std::string operations;
  // The owners whose rows they write. Removals count as the empty Symbol.
  std::set<Symbol> owners;
};

// A raised counter announces that everything is committed, so a partial transaction leaves it alone.
enum class Counters { raise, leave };

// What turns the replica into the desired state where it is dirty, for the owners that `includes` accepts.
// Only rows and references that carry our mark are ever removed.
Transaction diff(const Desired& desired, const Replica& replica, const Dirty& dirty,
                 FunctionRef<bool(const Symbol&)> includes, Counters counters = Counters::raise);

}  // namespace ovenbird::ovsdb
