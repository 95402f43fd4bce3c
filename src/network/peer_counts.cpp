#include "network/peer_counts.hpp"

#include <bit>

#include "base/containers.hpp"

namespace ovenbird::network {
namespace {

const PodTraits* counted(const Pod* pod) {
  return pod != nullptr && pod->needs_port ? &pod->traits : nullptr;
}

const PodTraits* counted(const RemotePod* pod) {
  return pod != nullptr && !pod->addresses.empty() ? &pod->traits : nullptr;
}

// To 8, 12, 16, 24, 32, 48 and so on.
std::size_t round_up(std::size_t count) {
  if (count <= 8) return 8;
  const std::size_t step = std::bit_floor(count) / 2;
  return (count + step - 1) / step * step;
}

bool is_in_scope(const PodSelection& selection, const Symbol& name, const Namespace* name_space) {
  if (!selection.name_space.empty()) return selection.name_space == name;
  return name_space != nullptr && selection.namespaces.matches(name_space->labels);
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

void PeerCounts::follow(const Symbol& name_space, const std::set<PeerQuery>& queries) {
  for (const PeerQuery& query : queries) {
    const auto [at, is_new] = tallies_.try_emplace(query);
    at->second.by.insert(name_space);
    if (!is_new) continue;
    if (!query.selection.name_space.empty()) {
      add_namespace(query.selection.name_space, query, at->second, +1);
      continue;
    }
    for (const auto& [key, each] : namespaces_.all()) {
      if (query.selection.namespaces.matches(each.labels)) add_namespace(key.name, query, at->second, +1);
    }
  }
  for (const PeerQuery& query : std::exchange(by_namespace_[name_space], queries)) {
    if (queries.contains(query)) continue;
    const auto at = tallies_.find(query);
    at->second.by.erase(name_space);
    if (at->second.by.empty()) tallies_.erase(at);
  }
  if (queries.empty()) by_namespace_.erase(name_space);
}

void PeerCounts::add_namespace(const Symbol& name, const PeerQuery& query, Tally& tally, int change) const {
  const auto add_all = [&](const auto& store) {
    for (const auto& [key, pod] : kube::in_namespace(store.all(), name)) {
      if (const PodTraits* traits = counted(&pod)) tally.add(query, name, *traits, change);
    }
  };
  add_all(pods_);
  add_all(remote_pods_);
}

void PeerCounts::on_pod(const Pod* before, const Pod* after, std::set<Symbol>& dirty) {
  on_traits(kube::key_of(before, after).name_space, counted(before), counted(after), dirty);
}

void PeerCounts::on_pod(const RemotePod* before, const RemotePod* after, std::set<Symbol>& dirty) {
  on_traits(kube::key_of(before, after).name_space, counted(before), counted(after), dirty);
}

void PeerCounts::on_traits(const Symbol& name_space, const PodTraits* before, const PodTraits* after,
                           std::set<Symbol>& dirty) {
  if (tallies_.empty() || before == after || (before != nullptr && after != nullptr && *before == *after))
    return;
  const Namespace* found = namespaces_.find({.name = name_space.str()});
  for (auto& [query, tally] : tallies_) {
    if (!is_in_scope(query.selection, name_space, found)) continue;
    const Count old = tally.rounded(query);
    if (before != nullptr) tally.add(query, name_space, *before, -1);
    if (after != nullptr) tally.add(query, name_space, *after, +1);
    if (tally.rounded(query) != old) dirty.insert(tally.by.begin(), tally.by.end());
  }
}

void PeerCounts::on_namespace(const Namespace* before, const Namespace* after, std::set<Symbol>& dirty) {
  const Symbol name(kube::key_of(before, after).name);
  for (auto& [query, tally] : tallies_) {
    const bool is_in = is_in_scope(query.selection, name, after);
    if (is_in == is_in_scope(query.selection, name, before)) continue;
    const Count old = tally.rounded(query);
    add_namespace(name, query, tally, is_in ? +1 : -1);
    if (tally.rounded(query) != old) dirty.insert(tally.by.begin(), tally.by.end());
  }
}

}  // namespace ovenbird::network
