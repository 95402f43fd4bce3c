#include "network/model/cluster_pods.hpp"

namespace ovenbird::network {

ClusterPods::ClusterPods(Model& model) : model_(model) {
  model.namespaces.observe(
      [this](const kube::Key& key, auto, auto) { namespace_labels_.changed({key.name}); });

  model.remote_pods.observe([this](const kube::Key&, const PeerPod* before, const PeerPod* after) {
    for (const PeerPod* pod : {before, after}) {
      if (pod == nullptr || pod->is_only_annotated) continue;
      std::vector<IpAddress>& running = running_[pod->node];
      for (const IpAddress& address : pod->addresses()) {
        const auto at = std::ranges::lower_bound(running, address);
        pod == after ? running.insert(at, address) : running.erase(at);
      }
      if (running.empty()) running_.erase(pod->node);
      running_by_node_.changed({.name = pod->node.str()});
    }
  });

  // A copy of only what selectors need, so that a pod's other changes rerun no policy.
  const auto derive = [this](const kube::Key& key, Inputs& in) {
    const PodAllocation* allocation = model_.allocations.find(in, Attachment::primary(key));
    if (allocation == nullptr) return local_.set(key, std::nullopt);
    LocalPod local{.key = key, .version = ++versions_};
    const Pod* pod = model_.pods.find(in, key);
    if (pod != nullptr && pod->runtime_uid == allocation->pod_uid) local.traits = pod->traits;
    for (const Subnet& own : allocation->assigned.addresses) local.addresses.push_back(own.address);
    local_.set(key, std::move(local));
  };
  model.engine.add(Phase::derive, derive).for_each(model.allocations);
}

const kube::Labels* ClusterPods::labels_of(Inputs& in, const Symbol& name_space) const {
  in.read_namespace(namespace_labels_, name_space);
  const Namespace* found = model_.namespaces.peek({.name = name_space.str()});
  return found != nullptr ? &found->labels : nullptr;
}

std::optional<SelectedPod> ClusterPods::local(Inputs& in, const kube::Key& key) const {
  const LocalPod* pod = local_.find(in, key);
  if (pod == nullptr) return std::nullopt;
  return SelectedPod{&pod->key, labels_of(in, key.name_space), pod->traits ? &*pod->traits : nullptr,
                     pod->addresses, true};
}

std::vector<SelectedPod> ClusterPods::local_in(Inputs& in, const Symbol& name_space) const {
  std::vector<SelectedPod> pods;
  for (const auto& [key, pod] : local_.in_namespace(in, name_space)) pods.push_back(*local(in, key));
  return pods;
}

PodVersions ClusterPods::select_local(Inputs& in, const PodSelection& selection) const {
  PodVersions selected;
  in.read_all(namespace_labels_);
  for (const auto& [key, pod] : local_.all(in)) {
    const Namespace* name_space = model_.namespaces.peek({.name = key.name_space.str()});
    if (pod.traits &&
        selection.has_namespace(key.name_space, name_space != nullptr ? &name_space->labels : nullptr) &&
        selection.pods.matches(pod.traits->labels))
      selected.emplace_back(key, pod.version);
  }
  return selected;
}

std::vector<SelectedPod> ClusterPods::local(const PodVersions& selected) const {
  Inputs untracked;
  return transformed(selected, [&](const auto& each) { return *local(untracked, each.first); });
}

std::vector<SelectedPod> ClusterPods::named(Inputs& in, const kube::Key& key) const {
  std::vector<SelectedPod> pods;
  if (auto pod = local(in, key)) pods.emplace_back(std::move(*pod)).node = node_name_;
  if (const PeerPod* pod = model_.remote_pods.find(in, key)) {
    const auto credible = [&](const IpAddress& address) { return is_credible(in, *pod, address); };
    pods.push_back(
        {&key, labels_of(in, key.name_space), &*pod->traits, filtered(pod->addresses(), credible)});
    pods.back().node = pod->node;
  }
  return pods;
}

// The kubelet writes a pod's status, but whoever creates a pod can write its annotation. So an annotated
// address counts only if the pod's node could have given it out and no running pod that is known
// here has it.
bool ClusterPods::is_credible(Inputs& in, const PeerPod& pod, const IpAddress& address) const {
  if (!model_.config.plan.is_pod_address(address)) return false;
  if (!pod.is_only_annotated) return true;
  const kube::Key node_key{.name = pod.node.str()};
  const Node* node = model_.nodes.find(in, node_key);
  const Subnet* subnet = node != nullptr ? first_of(node->allocation.subnets, address.family()) : nullptr;
  in.read(running_by_node_, node_key);
  const std::vector<IpAddress>* running = lookup(running_, pod.node);
  return subnet != nullptr && subnet->contains(address) && address >= subnet->at(kFirstPodOffset).address &&
         (running == nullptr || !std::ranges::binary_search(*running, address));
}

void ClusterPods::visit(const PodSelection& selection, FunctionRef<void(const kube::Key&)> visit) const {
  for (const auto& [key, pod] : local_.peek()) {
    if (selection.name_space.empty() || selection.name_space == key.name_space) {
      if (!pod.traits || selection.pods.matches(pod.traits->labels)) visit(key);
    }
  }
  const auto visit_remote = [&](const Symbol& name_space) {
    for (const auto& [key, pod] : model_.remote_pods.peek_namespace(name_space)) {
      if (selection.pods.matches(pod.traits->labels)) visit(key);
    }
  };
  if (!selection.name_space.empty()) return visit_remote(selection.name_space);
  for (const auto& [key, name_space] : model_.namespaces.peek()) {
    if (selection.namespaces.matches(name_space.labels)) visit_remote(key.name);
  }
}

}  // namespace ovenbird::network
