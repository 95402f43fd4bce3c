#include "cluster/failover_damping.hpp"

#include "base/containers.hpp"

namespace ovenbird::cluster {
namespace {

using network::EgressIp;

constexpr auto kRemembered = 10min;
constexpr std::size_t kMaxRemembered = 8;
// By the number of false alarms.
constexpr std::array<Duration, 4> kDelays = {0s, 0s, 10s, 30s};

bool is_recent(const EgressIp::Failover& failover, Timestamp now) {
  const auto time = parse_timestamp(failover.time);
  return time && std::chrono::abs(now - *time) < kRemembered;
}

}  // namespace

Duration failover_delay(const EgressIp& object, const std::map<kube::Key, network::Node>& nodes,
                        FunctionRef<ProbeState(const network::Node&)> reach, Timestamp now) {
  const auto was_false_alarm = [&](const EgressIp::Failover& failover) {
    const network::Node* node = lookup(nodes, kube::Key{.name = failover.node});
    if (node == nullptr || node->boot_id != failover.boot_id || !is_recent(failover, now)) return false;
    return object.item_on(failover.node) != nullptr || reach(*node) != ProbeState::down;
  };
  const std::size_t false_alarms = std::ranges::count_if(object.failovers, was_false_alarm);
  return kDelays[std::min(false_alarms, kDelays.size() - 1)];
}

std::vector<EgressIp::Failover> record_failovers(const EgressIp& object,
                                                 const std::vector<const network::Node*>& failed,
                                                 Timestamp now) {
  auto record = filtered(object.failovers, [&](const auto& each) { return is_recent(each, now); });
  for (const network::Node* node : failed)
    record.push_back({node->key.name, node->boot_id, format_timestamp(now)});
  if (record.size() > kMaxRemembered) record.erase(record.begin(), record.end() - kMaxRemembered);
  return record;
}

}  // namespace ovenbird::cluster
