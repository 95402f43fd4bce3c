#include "network/remote_addresses.hpp"

namespace ovenbird::network {

void RemoteAddresses::on_pod(const RemotePod* before, const RemotePod* after, std::set<kube::Key>& dirty) {
  dirty.insert(kube::key_of(before, after));
  for (const auto& [pod, change] : {std::pair(before, -1), std::pair(after, +1)}) {
    if (pod == nullptr) continue;
    count(*pod, change);
    if (!pod->is_only_annotated && !pod->addresses.empty()) on_node(pod->node, dirty);
  }
}

void RemoteAddresses::on_node(const Symbol& name, std::set<kube::Key>& dirty) const {
  if (const auto* pods = lookup(annotated_by_node_, name)) dirty.insert(pods->begin(), pods->end());
}

void RemoteAddresses::count(const RemotePod& pod, int change) {
  if (!pod.is_only_annotated) {
    for (const IpAddress& address : pod.addresses) {
      const int pods = confirmed_[{pod.node, address}] += change;
      if (pods == 0) confirmed_.erase({pod.node, address});
    }
    return;
  }
  std::set<kube::Key>& pods = annotated_by_node_[pod.node];
  if (change > 0) pods.insert(pod.key);
  if (change < 0) pods.erase(pod.key);
  if (pods.empty()) annotated_by_node_.erase(pod.node);
}

bool RemoteAddresses::could_be_given(const RemotePod& pod, const IpAddress& address) const {
  const Node* node = nodes_.find({.name = pod.node.str()});
  const Subnet* subnet = node != nullptr ? first_of(node->allocation.subnets, address.family()) : nullptr;
  return subnet != nullptr && subnet->contains(address) && address >= subnet->at(kFirstPodOffset).address &&
         !confirmed_.contains({pod.node, address});
}

std::vector<IpAddress> RemoteAddresses::of(const RemotePod& pod, const AddressPlan& plan) const {
  std::vector<IpAddress> believed;
  for (const IpAddress& address : pod.addresses) {
    if (plan.is_pod_address(address) && (!pod.is_only_annotated || could_be_given(pod, address)))
      believed.push_back(address);
  }
  return believed;
}

}  // namespace ovenbird::network
