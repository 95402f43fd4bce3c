#include "operators/kit/queue.hpp"

#include <algorithm>

namespace ovenbird::operators {

void Queue::add(const kube::Key& key, Deadline due) {
  if (const auto at = due_.find(key); at != due_.end() && at->second <= due) return;
  erase(key);
  due_.emplace(key, due);
  order_.emplace(due, key);
}

void Queue::erase(const kube::Key& key) {
  if (const auto gone = due_.extract(key)) order_.erase({gone.mapped(), key});
}

std::optional<kube::Key> Queue::take(Deadline now) {
  if (next_due() > now) return std::nullopt;
  kube::Key key = order_.begin()->second;
  erase(key);
  return key;
}

std::size_t Queue::count_due(Deadline now) const {
  return std::distance(order_.begin(),
                       std::ranges::find_if(order_, [&](const auto& entry) { return entry.first > now; }));
}

}  // namespace ovenbird::operators
