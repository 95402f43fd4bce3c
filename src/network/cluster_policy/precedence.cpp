#include "network/cluster_policy/precedence.hpp"

#include <numeric>

#include "network/policy/acl_rows.hpp"

namespace ovenbird::network {
namespace {

constexpr int kRulesPerPriority = 32;

// The policies' positions.
template <class Order>
std::vector<std::size_t> sorted_by(std::span<const ClusterPolicy* const> policies, Order order) {
  std::vector<std::size_t> positions(policies.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::sort(positions, {}, [&](std::size_t at) { return order(*policies[at]); });
  return positions;
}

void mark_crowded_out(std::span<const ClusterPolicy* const> policies, std::vector<FirstPriorities>& numbers) {
  std::map<std::pair<bool, Direction>, std::size_t> taken;
  const auto age = [](const ClusterPolicy& each) {
    return std::tie(each.created, each.key, each.kind->kind);
  };
  for (const std::size_t at : sorted_by(policies, age)) {
    const ClusterPolicy& policy = *policies[at];
    const auto with_it = [&](Direction direction) {
      return taken[{policy.is_baseline, direction}] + policy.rules(direction).size();
    };
    numbers[at].is_crowded_out =
        std::max(with_it(Direction::ingress), with_it(Direction::egress)) > kMaxTierRules;
    if (numbers[at].is_crowded_out) continue;
    for (const Direction direction : kDirections) taken[{policy.is_baseline, direction}] = with_it(direction);
  }
}

}  // namespace

std::vector<FirstPriorities> number_rules(std::span<const ClusterPolicy* const> policies) {
  std::vector<FirstPriorities> numbers(policies.size());
  mark_crowded_out(policies, numbers);
  const std::vector<std::size_t> order = sorted_by(
      policies, [](const ClusterPolicy& each) { return std::tie(each.priority, each.key, each.kind->kind); });
  for (const bool is_baseline : {false, true}) {
    const auto tier =
        filtered(order, [&](std::size_t at) { return policies[at]->is_baseline == is_baseline; });
    for (const Direction direction : kDirections) {
      const auto length = [&](std::size_t at) {
        return numbers[at].is_crowded_out ? 1 : static_cast<int>(policies[at]->rules(direction).size());
      };
      int left = 0;
      for (const std::size_t at : tier) left += length(at);
      int next = is_baseline ? kHighestBaselinePriority : kHighestPriority;
      for (const std::size_t at : tier) {
        // Its own range, unless earlier policies reach into that, or the remaining ones would not fit.
        const int own = std::max(kHighestPriority - kRulesPerPriority * policies[at]->priority, left);
        const int first = std::max(std::min(own, next), length(at));
        (direction == Direction::ingress ? numbers[at].ingress : numbers[at].egress) = first;
        next = first - length(at);
        left -= length(at);
      }
    }
  }
  return numbers;
}

}  // namespace ovenbird::network
