#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/task.hpp"
#include "kube/object.hpp"

namespace ovenbird::operators {

// Keys that are due for work, each at most once, in the order of their times.
class Queue {
 public:
  // A key that is already there keeps the earlier of its two times.
  void add(const kube::Key& key, Deadline due);
  void erase(const kube::Key& key);

  bool empty() const { return order_.empty(); }
  Deadline next_due() const { return order_.empty() ? kNever : order_.begin()->first; }
  std::optional<kube::Key> take(Deadline now);
  std::size_t count_due(Deadline now) const;

 private:
  std::map<kube::Key, Deadline> due_;
  std::set<std::pair<Deadline, kube::Key>> order_;
};

}  // namespace ovenbird::operators
