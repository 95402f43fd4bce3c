#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace ovenbird::support {

// Checks a property on the same cases each time. Set RC_PARAMS to try others.
template <class Property>
bool holds(Property property) {
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  return rc::check(property);
}

// Inside a property: a number from 0 up to, but not including, `limit`.
inline int below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }

// Inside a property: the text cut into pieces of random lengths.
inline std::vector<std::string_view> any_chunks(std::string_view text) {
  const int longest = 1 + below(static_cast<int>(text.size()));
  std::vector<std::string_view> chunks;
  while (!text.empty()) {
    chunks.push_back(text.substr(0, 1 + below(longest)));
    text.remove_prefix(chunks.back().size());
  }
  return chunks;
}

}  // namespace ovenbird::support
