#include "cluster/egress_assigner.hpp"

#include "cluster/failover_damping.hpp"

namespace ovenbird::cluster {
namespace {

using network::EgressIp;
using network::Node;

// Time for a healthy node to release an address before another gets it.
constexpr auto kReleaseDelay = 500ms;

json::object status_for(const EgressDecision& decision, const std::vector<EgressIp::Failover>& failovers) {
  json::array items;
  for (const EgressIp::Item& item : decision.items)
    items.push_back({{"node", item.node}, {"egressIP", item.address.str()}});
  json::object status{{"items", std::move(items)}};
  json::array recent;
  for (const EgressIp::Failover& each : failovers)
    recent.push_back({{"node", each.node}, {"bootID", each.boot_id}, {"time", each.time}});
  status["recentFailovers"] = recent.empty() ? json::value() : json::value(std::move(recent));
  return status;
}

std::string summary_of(const EgressDecision& decision) {
  if (decision.items.empty()) return "no address";
  return join(decision.items, ", ",
              [](const EgressIp::Item& item) { return item.address.str() + " on " + item.node; });
}

}  // namespace

EgressAssigner::EgressAssigner(kube::Client& client, kube::EventRecorder& events, const kube::Lease& lease,
                               const network::AddressPlan& plan, const network::ProbeConfig& probes)
    : client_(client),
      events_(events),
      lease_(lease),
      plan_(plan),
      work_(client.loop()),
      reachability_(client, probes, [this] { review(); }),
      nodes_([this](const Node*, const Node*) { review(); }, [this] { review(); }),
      objects_([this](const EgressIp* before, const EgressIp* after) { on_object(before, after); },
               [this] { review(); }),
      node_watch_(client, kube::kNodes, nodes_),
      object_watch_(client, network::kEgressIps, objects_,
                    {.absence_interval = network::kEgressIpAbsenceInterval}) {
  client.loop().spawn(run());
}

std::string EgressAssigner::last_error() const {
  return node_watch_.last_error().empty() ? object_watch_.last_error() : node_watch_.last_error();
}

void EgressAssigner::on_object(const EgressIp* before, const EgressIp* after) {
  review();
  count_moves(before, after);
  if (before == nullptr) return;
  replaced_.erase(before->key);
  for (const EgressIp::Item& item : before->items) {
    if (after == nullptr || !contains(after->items, item))
      resting_until_[item.address] = ovenbird::after(kReleaseDelay);
  }
}

void EgressAssigner::count_moves(const EgressIp* before, const EgressIp* after) {
  if (after == nullptr) {
    last_holders_.erase(before->key);
    return;
  }
  std::map<IpAddress, LastHolder>& holders = last_holders_[after->key];
  for (const EgressIp::Item& item : before != nullptr ? before->items : after->items) {
    if (!contains(after->items, item)) holders[item.address] = {item.node, cause_of_leaving(item)};
  }
  for (const EgressIp::Item& item : after->items) {
    const std::string last = std::exchange(holders[item.address], {item.node}).node;
    if (!last.empty() && last != item.node) moves_.increment();
  }
}

std::string EgressAssigner::cause_of_leaving(const EgressIp::Item& item) const {
  const Node* node = nodes_.find({.name = item.node});
  return node != nullptr ? why_ineligible(*node, reach_of(*node), item.address) : "has been deleted";
}

void EgressAssigner::note_failures() {
  const auto before = std::exchange(failing_since_, {});
  for (const auto& [key, object] : objects_.all()) {
    for (const EgressIp::Item& item : object.items) {
      const Node* node = nodes_.find({.name = item.node});
      if (node == nullptr || reach_of(*node) != ProbeState::down) continue;
      const Deadline* since = lookup(before, std::pair(item.node, key));
      failing_since_[{item.node, key}] = since != nullptr ? *since : Clock::now();
    }
  }
}

bool EgressAssigner::gets_more_time(const EgressIp& object, const Node& holder) {
  const Deadline due = failing_since_.at({holder.key.name, object.key}) +
                       failover_delay(
                           object, nodes_.all(), [this](const Node& node) { return reach_of(node); },
                           std::chrono::system_clock::now());
  if (due <= Clock::now()) return false;
  next_failover_ = std::min(next_failover_, due);
  return true;
}

EgressAssigner::Write EgressAssigner::prepare(const EgressDecision& decision,
                                              std::vector<std::string> leaves) const {
  const EgressIp& object = *decision.object;
  std::vector<const Node*> failed;
  for (const EgressIp::Item& item : object.items) {
    if (!contains(decision.items, item) && failing_since_.contains({item.node, object.key}))
      failed.push_back(nodes_.find({.name = item.node}));
  }
  std::vector<std::string> moves;
  for (const EgressIp::Item& item : decision.items) {
    const LastHolder* last = lookup(last_holders_.at(object.key), item.address);
    if (last == nullptr || last->node == item.node) continue;
    moves.push_back(
        fmt::format("{0} has moved from {1} to {2}, because {1} {3}", item.address, last->node, item.node,
                    last->cause.empty() ? cause_of_leaving({last->node, item.address}) : last->cause));
  }
  return {object.key,
          object.resource_version,
          status_for(decision, record_failovers(object, failed, std::chrono::system_clock::now())),
          std::move(leaves),
          summary_of(decision),
          object.reference(),
          std::move(moves)};
}

ProbeState EgressAssigner::reach_of(const Node& node) const {
  return node.encap_ips.empty() ? ProbeState::down : reachability_.of(node.encap_ips.front());
}

void EgressAssigner::choose_hosts() {
  std::set<IpAddress> hosts;
  if (!objects_.all().empty()) {
    // Probing a few more nodes shows whether this host is the one that is cut off.
    int witnesses = 0;
    for (const auto& [key, node] : nodes_.all()) {
      if (node.encap_ips.empty() || (!node.ready && !node.awaits_agent)) continue;
      if (node.egress_assignable || ++witnesses <= 3) hosts.insert(node.encap_ips.front());
    }
  }
  reachability_.set_hosts(std::move(hosts));
}

std::vector<std::string> EgressAssigner::dead_holders(const EgressIp& object) const {
  std::vector<std::string> names;
  for (const EgressIp::Item& item : object.items) {
    const Node* node = nodes_.find({.name = item.node});
    const auto* rescued = lookup(rescued_, item.node);
    if (node != nullptr && reach_of(*node) == ProbeState::down &&
        (rescued == nullptr || !rescued->contains(object.key)))
      names.push_back(item.node);
  }
  return names;
}

std::vector<EgressAssigner::Write> EgressAssigner::decide() {
  choose_hosts();
  note_failures();
  next_failover_ = kNever;
  unheld_.set(
      std::ranges::count_if(objects_.all(), [](const auto& each) { return each.second.items.empty(); }));
  std::erase_if(rescued_, [this](const auto& entry) {
    const Node* node = nodes_.find({.name = entry.first});
    return node == nullptr || reach_of(*node) != ProbeState::down;
  });
  std::erase_if(resting_until_, [](const auto& entry) { return entry.second <= Clock::now(); });
  if (!nodes_.synced() || !objects_.synced() || objects_.all().empty()) return {};

  std::set<IpAddress> releasing;
  for (const auto& [address, until] : resting_until_) releasing.insert(address);
  const auto reach = [this](const Node& node) { return reach_of(node); };
  const auto waits = [this](const EgressIp& object, const Node& holder) {
    return gets_more_time(object, holder);
  };
  std::vector<Write> writes;
  for (const EgressDecision& decision :
       plan_egress({plan_, nodes_.all(), objects_.all(), reach, releasing, waits})) {
    const EgressIp& object = *decision.object;
    if (lease_.held()) {
      if (!object.problem.empty()) events_.warn(object.reference(), "Unreadable", object.problem);
      for (const auto& [reason, message, address] : decision.problems)
        events_.warn(object.reference(), reason, message);
    }
    const std::string* replaced = lookup(replaced_, object.key);
    if (!decision.changes_status() || (replaced != nullptr && *replaced == object.resource_version)) continue;
    std::vector<std::string> leaves = dead_holders(object);
    std::erase_if(leaves,
                  [&](const std::string& node) { return contains(decision.items, *object.item_on(node)); });
    const bool finds_a_holder = !std::ranges::includes(object.items, decision.items);
    if (lease_.held() || (!leaves.empty() && finds_a_holder))
      writes.push_back(prepare(decision, std::move(leaves)));
  }
  return writes;
}

Task<> EgressAssigner::run() {
  Backoff backoff(100ms, 5s);
  Deadline again_at = kNever;
  for (;;) {
    co_await work_.wait(std::exchange(again_at, kNever));
    bool failed = false;
    const Deadline decided_at = Clock::now();
    std::vector<Write> writes = decide();
    for (Write& change : writes) {
      // After a slow write, the remaining decisions are out of date.
      if (Clock::now() - decided_at > 1s) {
        review();
        break;
      }
      const bool written = co_await write(std::move(change));
      failed |= !written;
    }
    if (!failed) backoff.reset();
    again_at = std::min(failed ? after(backoff.next()) : kNever, next_failover_);
    for (const auto& [address, until] : resting_until_) again_at = std::min(again_at, until);
  }
}

Task<bool> EgressAssigner::write(Write change) {
  const json::object patch{{"metadata", {{"resourceVersion", change.replaces}}}, {"status", change.status}};
  try {
    co_await client_.merge_patch(network::kEgressIps.path({}, change.key.name) + "/status", patch);
    log::info("EgressIP {} has {}", change.key.name, change.summary);
    for (const std::string& move : change.moves) events_.inform(change.reference, "EgressIPMoved", move);
    for (const std::string& node : change.leaves) rescued_[node].insert(change.key);
  } catch (const Error& error) {
    if (kube::status_of(error) != kube::kConflict && kube::status_of(error) != kube::kNotFound) {
      last_error_.report(error.what());
      co_return false;
    }
  }
  last_error_.clear();
  if (objects_.find(change.key) != nullptr) replaced_[change.key] = change.replaces;
  co_return true;
}

}  // namespace ovenbird::cluster
