#include "network/policy/peer_counts.hpp"

#include <bit>

namespace ovenbird::network {
namespace {

const PodTraits* counted(const Pod* pod) {
  return pod != nullptr && pod->needs_port ? &pod->traits : nullptr;
}

const PodTraits* counted(const PeerPod* pod) {
  return pod != nullptr && !pod->addresses().empty() ? &*pod->traits : nullptr;
}

bool is_in_scope(const PodSelection& selection, const Symbol& name, const Namespace* name_space) {
  return selection.has_namespace(name, name_space != nullptr ? &name_space->labels : nullptr);
}

}  // namespace

void PeerCounts::Tally::add(const PeerQuery& query, const Symbol& name_space, const PodTraits& pod,
                            int change) {
  if (!query.selection.pods.matches(pod.labels)) return;
  if (!query.port) {
    pods += change;
    return;
  }
  for (const std::uint16_t number : pod.ports_named(query.port->name, query.port->protocol)) {
    pods += change;
    if (port_numbers.add(name_space, number, change)) numbers.reset();
  }
}

PeerCounts::Count PeerCounts::Tally::rounded(const PeerQuery& query) const {
  if (!numbers) numbers = port_numbers.numbers(query.selection).size();
  return {round_up(pods), *numbers};
}

std::size_t PeerCounts::round_up(std::size_t count) {
  if (count <= 8) return 8;
  const std::size_t step = std::bit_floor(count) / 2;
  return (count + step - 1) / step * step;
}

PeerCounts::PeerCounts(Model& model) : model_(model) {
  const auto on_change = [this](const kube::Key& key, const auto* before, const auto* after) {
    on_pod(key.name_space, counted(before), counted(after));
  };
  tallies_.on_erase = [this](const PeerQuery& query) { model_.remote_pods.need(query.selection, -1); };
  model.nodes.observe([this](const kube::Key&, const Node* before, const Node* after) {
    pod_capacity_ += after != nullptr ? after->pod_capacity : 0;
    pod_capacity_ -= before != nullptr ? before->pod_capacity : 0;
    rounded_capacity_.set(round_up(pod_capacity_));
  });
  model.pods.observe(on_change);
  model.remote_pods.observe(on_change);
  model.namespaces.observe(
      [this](const kube::Key& key, auto before, auto after) { on_namespace(key.name, before, after); });
}

PeerCounts::Count PeerCounts::of(Inputs& in, const PeerQuery& query) {
  const auto [tally, is_new] = tallies_.read(in, query);
  if (is_new) model_.remote_pods.need(query.selection, +1);
  if (is_new && !query.selection.name_space.empty()) {
    add_namespace(query.selection.name_space, query, tally, +1);
  } else if (is_new) {
    for (const auto& [key, each] : model_.namespaces.peek()) {
      if (query.selection.namespaces.matches(each.labels)) add_namespace(key.name, query, tally, +1);
    }
  }
  return tally.rounded(query);
}

void PeerCounts::add_namespace(const Symbol& name, const PeerQuery& query, Tally& tally, int change) const {
  const auto add_all = [&](const auto& table) {
    for (const auto& [key, pod] : table.peek_namespace(name)) {
      if (const PodTraits* traits = counted(&pod)) tally.add(query, name, *traits, change);
    }
  };
  add_all(model_.pods);
  add_all(model_.remote_pods);
}

void PeerCounts::on_pod(const Symbol& name_space, const PodTraits* before, const PodTraits* after) {
  if (tallies_.entries.empty() || before == after ||
      (before != nullptr && after != nullptr && *before == *after))
    return;
  const Namespace* found = model_.namespaces.peek({.name = name_space.str()});
  for (auto& [query, topic] : tallies_.entries) {
    if (!is_in_scope(query.selection, name_space, found)) continue;
    const Count old = topic.state.rounded(query);
    if (before != nullptr) topic.state.add(query, name_space, *before, -1);
    if (after != nullptr) topic.state.add(query, name_space, *after, +1);
    if (topic.state.rounded(query) != old) topic.changed();
  }
}

void PeerCounts::on_namespace(const Symbol& name, const Namespace* before, const Namespace* after) {
  for (auto& [query, topic] : tallies_.entries) {
    const bool is_in = is_in_scope(query.selection, name, after);
    if (is_in == is_in_scope(query.selection, name, before)) continue;
    const Count old = topic.state.rounded(query);
    add_namespace(name, query, topic.state, is_in ? +1 : -1);
    if (topic.state.rounded(query) != old) topic.changed();
  }
}

}  // namespace ovenbird::network
