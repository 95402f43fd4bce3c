#include "network/service_budget.hpp"

#include <algorithm>
#include <vector>

namespace ovenbird::network {

std::optional<std::size_t> ServiceBudget::ask(const Claimant& who, const Symbol& created, FlowDemand demand) {
  const Symbol& name_space = who.key.name_space;
  if (demand.full == 0 && !accounts_.contains(name_space)) return 0;
  Account& account = accounts_[name_space];
  Claim& claim = account.claims[who];
  if (claim.demand != demand || claim.created != created) {
    account.asked += demand.full - claim.demand.full;
    claim = {created, demand, demand.full};
    unsettled_.insert(name_space);
  }
  if (demand.full == 0) {
    account.claims.erase(who);
    return 0;
  }
  if (account.asked > limit_ && unsettled_.contains(name_space)) return std::nullopt;
  return claim.grant;
}

std::set<ServiceBudget::Claimant> ServiceBudget::settle() {
  std::set<Claimant> changed;
  for (const Symbol& name_space : std::exchange(unsettled_, {})) {
    Account& account = accounts_.at(name_space);
    const bool is_short = account.asked > limit_;
    if (std::exchange(account.is_short, is_short) || is_short) share_out(account, changed);
    if (account.claims.empty()) accounts_.erase(name_space);
  }
  return changed;
}

void ServiceBudget::share_out(Account& account, std::set<Claimant>& changed) const {
  std::vector<std::pair<const Claimant, Claim>*> by_age;
  by_age.reserve(account.claims.size());
  for (auto& entry : account.claims) by_age.push_back(&entry);
  std::ranges::stable_sort(by_age, {},
                           [](const auto* entry) -> const Symbol& { return entry->second.created; });
  std::size_t least_in_all = 0;
  for (const auto* entry : by_age) least_in_all += entry->second.demand.least;
  std::size_t for_least = limit_;
  std::size_t for_more = limit_ - std::min(limit_, least_in_all);
  const auto take = [](std::size_t wanted, std::size_t& left) {
    const std::size_t taken = std::min(wanted, left);
    left -= taken;
    return taken;
  };
  for (auto* entry : by_age) {
    auto& [created, demand, grant] = entry->second;
    const std::size_t share = take(demand.least, for_least) + take(demand.full - demand.least, for_more);
    if (std::exchange(grant, share) != share) changed.insert(entry->first);
  }
}

}  // namespace ovenbird::network
