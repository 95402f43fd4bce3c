#include "cluster/egress_assigner.hpp"

namespace ovenbird::cluster {
namespace {

using network::EgressIp;
using network::Node;

// For a holder that is alive to hear that an address is no longer its own, and to let go of it.
constexpr auto kRest = 500ms;

json::object status_of(const EgressDecision& decision) {
  json::array items;
  for (const EgressIp::Item& item : decision.items)
    items.push_back({{"node", item.node}, {"egressIP", item.address.str()}});
  json::object status{{"items", std::move(items)}};
  if (decision.enforced) status["enforced"] = *decision.enforced;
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
      object_watch_(client, network::kEgressIps, objects_) {
  client.loop().spawn(run());
}

std::string EgressAssigner::trouble() const {
  return node_watch_.trouble().empty() ? object_watch_.trouble() : node_watch_.trouble();
}

void EgressAssigner::on_object(const EgressIp* before, const EgressIp* after) {
  review();
  count_moves(before, after);
  if (before == nullptr) return;
  replaced_.erase(before->key);
  for (const EgressIp::Item& item : before->items) {
    if (after == nullptr || !contains(after->items, item))
      resting_until_[item.address] = ovenbird::after(kRest);
  }
}

void EgressAssigner::count_moves(const EgressIp* before, const EgressIp* after) {
  if (after == nullptr) {
    last_holders_.erase(before->key);
    return;
  }
  for (const EgressIp::Item& item : after->items) {
    const std::string last = std::exchange(last_holders_[after->key][item.address], item.node);
    if (!last.empty() && last != item.node) moves_.increment();
  }
}

Reach EgressAssigner::reach_of(const Node& node) const {
  return node.encap_ips.empty() ? Reach::down : reachability_.of(node.encap_ips.front());
}

void EgressAssigner::choose_hosts() {
  std::set<IpAddress> hosts;
  if (!objects_.all().empty()) {
    // A few others show whether this host is the one cut off.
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
    if (node != nullptr && reach_of(*node) == Reach::down &&
        (rescued == nullptr || !rescued->contains(object.key)))
      names.push_back(item.node);
  }
  return names;
}

std::vector<EgressAssigner::Write> EgressAssigner::decide() {
  choose_hosts();
  unheld_.set(
      std::ranges::count_if(objects_.all(), [](const auto& each) { return each.second.items.empty(); }));
  std::erase_if(rescued_, [this](const auto& entry) {
    const Node* node = nodes_.find({.name = entry.first});
    return node == nullptr || reach_of(*node) != Reach::down;
  });
  std::erase_if(resting_until_, [](const auto& entry) { return entry.second <= Clock::now(); });
  if (!nodes_.synced() || !objects_.synced() || objects_.all().empty()) return {};

  std::set<IpAddress> resting;
  for (const auto& [address, until] : resting_until_) resting.insert(address);
  const auto reach = [this](const Node& node) { return reach_of(node); };
  std::vector<Write> writes;
  for (const EgressDecision& decision : plan_egress({plan_, nodes_.all(), objects_.all(), reach, resting})) {
    const EgressIp& object = *decision.object;
    if (lease_.held()) {
      for (const auto& [reason, message] : decision.problems)
        events_.warn(object.reference(), reason, message);
    }
    const std::string* replaced = lookup(replaced_, object.key);
    if (!decision.changes_status() || (replaced != nullptr && *replaced == object.resource_version)) continue;
    std::vector<std::string> leaves = dead_holders(object);
    const bool finds_a_holder = !std::ranges::includes(object.items, decision.items);
    if (lease_.held() || (!leaves.empty() && finds_a_holder))
      writes.push_back({object.key, object.resource_version, status_of(decision), std::move(leaves),
                        summary_of(decision)});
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
      // A write that hung has left the others' grounds out of date.
      if (Clock::now() - decided_at > 1s) {
        review();
        break;
      }
      const bool written = co_await write(std::move(change));
      failed |= !written;
    }
    if (failed) again_at = after(backoff.next());
    if (!failed) backoff.reset();
    for (const auto& [address, until] : resting_until_) again_at = std::min(again_at, until);
  }
}

Task<bool> EgressAssigner::write(Write change) {
  const json::object patch{{"metadata", {{"resourceVersion", change.replaces}}}, {"status", change.status}};
  try {
    co_await client_.merge_patch(network::kEgressIps.path({}, change.key.name) + "/status", patch);
    log::info("EgressIP {} has {}", change.key.name, change.summary);
    for (const std::string& node : change.leaves) rescued_[node].insert(change.key);
  } catch (const Error& error) {
    const auto* refusal = dynamic_cast<const kube::ApiError*>(&error);
    if (refusal == nullptr || (refusal->status != kube::kConflict && refusal->status != kube::kNotFound)) {
      trouble_.report(error.what());
      co_return false;
    }
  }
  trouble_.clear();
  if (objects_.find(change.key) != nullptr) replaced_[change.key] = change.replaces;
  co_return true;
}

}  // namespace ovenbird::cluster
