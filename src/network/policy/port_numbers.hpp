#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <vector>

#include "base/containers.hpp"
#include "base/symbol.hpp"
#include "network/api/network_policy.hpp"
#include "network/model/limits.hpp"

namespace ovenbird::network {

// The numbers that a port's name stands for in some pods.
class PortNumbers {
 public:
  // Counts a pod in or out. True when numbers() may have changed.
  bool add(const Symbol& name_space, std::uint16_t number, int change) {
    auto& own = pods_[name_space];
    const int pods = own[number] += change;
    if (pods == 0) own.erase(number);
    if (own.empty()) pods_.erase(name_space);
    return pods == 0 || pods == change;
  }

  // Sorted. A namespace that the selection does not name cannot add so many that the policy is past its
  // limit.
  std::vector<std::uint16_t> numbers(const PodSelection& selection) const {
    const std::ptrdiff_t most = selection.name_space.empty() ? kMaxNumbersPerNamespace : UINT16_MAX;
    std::vector<std::uint16_t> all;
    for (const auto& [name_space, own] : pods_)
      std::ranges::copy(own | std::views::keys | std::views::take(most), std::back_inserter(all));
    sort_unique(all);
    return all;
  }

  bool empty() const { return pods_.empty(); }

 private:
  std::map<Symbol, std::map<std::uint16_t, int>> pods_;
};

}  // namespace ovenbird::network
