#include "network/services/service_budget.hpp"

#include <algorithm>
#include <utility>

namespace ovenbird::network {

ServiceBudget::ServiceBudget(Engine& engine, std::size_t limit)
    : limit_(limit), demands_(engine), reduced_(engine) {
  demands_.observe([this](const FlowClaimant& who, const FlowDemand* before, const FlowDemand* after) {
    if (before != nullptr) add_count(asked_, who.key.name_space, -static_cast<int>(before->full));
    if (after != nullptr) add_count(asked_, who.key.name_space, static_cast<int>(after->full));

    if (after == nullptr) reduced_.set(who, std::nullopt);
  });
  const auto run = [this](const kube::Key& key, Inputs& in) { divide(key.name_space, in); };
  engine.add(Phase::derive, run, Scope::name_space).for_each(demands_);
}

void ServiceBudget::divide(const Symbol& name_space, Inputs& in) {
  const auto claims = demands_.in_namespace(in, name_space);
  const std::int64_t* asked = lookup(asked_, name_space);
  const bool fits = asked == nullptr || std::cmp_less_equal(*asked, limit_);
  if (fits && reduced_.peek_namespace(name_space).empty()) return;
  std::vector<const std::pair<const FlowClaimant, FlowDemand>*> by_age;
  std::size_t least = 0;
  for (const auto& claim : claims) {
    by_age.push_back(&claim);
    least += claim.second.least;
  }
  std::ranges::stable_sort(by_age, {},
                           [](const auto* claim) -> const Symbol& { return claim->second.created; });

  std::size_t for_least = limit_;
  std::size_t for_more = limit_ - std::min(limit_, least);
  const auto take = [](std::size_t wanted, std::size_t& left) {
    const std::size_t taken = std::min(wanted, left);
    left -= taken;
    return taken;
  };
  for (const auto* claim : by_age) {
    const auto& [who, demand] = *claim;
    const std::size_t share = take(demand.least, for_least) + take(demand.full - demand.least, for_more);
    reduced_.set(who, share < demand.full ? std::optional(share) : std::nullopt);
  }
}

}  // namespace ovenbird::network
