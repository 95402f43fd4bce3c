#include "node/flows/drop_metrics.hpp"

namespace ovenbird::node {
namespace {

constexpr std::size_t kMostSeries = 256;
constexpr std::ptrdiff_t kMostOfNamespace = 16;
constexpr network::Second kIdleSeconds = 3600;
// No object can have this name.
constexpr const char* kOther = "(other)";

}  // namespace

DropMetrics::~DropMetrics() {
  for (auto& [labels, series] : series_) series.counter.remove();
}

void DropMetrics::add(const Symbol& name_space, const network::DropCause& cause, std::uint32_t count,
                      network::Second now) {
  const bool is_policy =
      cause.reason == "policy" || cause.reason == "cluster-policy" || cause.reason == "egress-firewall";
  const Labels labels = within_limits({name_space, is_policy ? cause.objects : Symbol(), cause.reason}, now);
  auto found = series_.find(labels);
  if (found == series_.end()) {
    const Counter counter("ovenbird_drops_total", "Dropped packets that were recorded.",
                          {{"namespace", labels.name_space.str()},
                           {"policy", labels.policy.str()},
                           {"reason", labels.reason.str()}});
    found = series_.emplace(labels, Series{counter}).first;
  }
  found->second.counter.increment(count);
  found->second.last = now;
}

DropMetrics::Labels DropMetrics::within_limits(Labels labels, network::Second now) {
  if (series_.contains(labels)) return labels;
  for (auto at = series_.begin(); at != series_.end();) {
    const bool is_idle = at->second.last + kIdleSeconds < now;
    if (is_idle) at->second.counter.remove();
    at = is_idle ? series_.erase(at) : std::next(at);
  }
  const auto is_neighbour = [&](const auto& each) { return each.first.name_space == labels.name_space; };
  if (!labels.policy.empty() && std::ranges::count_if(series_, is_neighbour) >= kMostOfNamespace)
    labels.policy = kOther;
  if (series_.size() >= kMostSeries && !series_.contains(labels)) return {kOther, kOther, labels.reason};
  return labels;
}

}  // namespace ovenbird::node
