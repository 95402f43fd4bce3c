#pragma once

#include <algorithm>
#include <functional>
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

template <class Range, class T, class Projection = std::identity>
bool contains(const Range& range, const T& value, Projection part = {}) {
  return std::ranges::any_of(range, [&](const auto& item) { return std::invoke(part, item) == value; });
}

template <class T, class Range>
void append(std::vector<T>& items, const Range& more) {
  items.insert(items.end(), std::begin(more), std::end(more));
}

// These two stand in for std::ranges::to, which GCC 12 lacks.
template <class Range, class F>
auto transformed(Range&& range, F function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(range)))>> results;
  results.reserve(std::size(range));
  for (auto&& item : range) results.push_back(std::invoke(function, item));
  return results;
}

template <class Range, class Predicate>
auto filtered(const Range& range, Predicate keep) {
  std::vector<std::ranges::range_value_t<Range>> kept;
  std::ranges::copy_if(range, std::back_inserter(kept), keep);
  return kept;
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace ovenbird
