#pragma once

#include <algorithm>
#include <vector>

namespace ovenbird {

// The value stored under a key, or null.
template <class Map, class Key>
auto* lookup(Map& map, const Key& key) {
  auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Adds to a key's count, and erases one that reaches zero.
template <class Map>
void add_count(Map& counts, const typename Map::key_type& key, int change) {
  auto& count = counts[key];
  count += change;
  if (count == 0) counts.erase(key);
}

template <class Range, class T>
bool contains(const Range& range, const T& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace ovenbird
