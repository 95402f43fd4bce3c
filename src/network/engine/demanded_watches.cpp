#include "network/engine/demanded_watches.hpp"

namespace ovenbird::network {

void DemandedWatches::follow() {
  if (std::exchange(followed_, engine_.demand_revision) == engine_.demand_revision) return;
  std::erase_if(stopping_, [](const auto& each) { return each.second.stopped(); });
  for (auto at = open_.begin(); at != open_.end();) {
    const auto each = at++;
    if (engine_.demanded.contains(each->first)) continue;
    each->second.stop();
    stopping_.insert(open_.extract(each));
  }
  for (const std::shared_ptr<DemandedWatch>& demand : engine_.demanded) {
    if (open_.contains(demand)) continue;
    kube::WatchOptions options = options_for_(demand->spec);
    options.name_space = demand->name_space.str();
    // A cache could lack the very change that has caused the demand.
    options.starts_from_cache = false;
    open_.try_emplace(demand, client_, *demand->spec.resource, *demand->spec.sink, std::move(options));
  }
}

std::string DemandedWatches::last_error() const {
  for (const auto& [demand, watch] : open_) {
    if (!watch.last_error().empty()) return watch.lag();
  }
  return {};
}

}  // namespace ovenbird::network
