#pragma once

#include <map>
#include <set>

#include "kube/store.hpp"
#include "network/views.hpp"

namespace ovenbird::network {

// Which addresses of other nodes' pods to believe. A status is the kubelet's word. An annotation may be that
// of whoever made the pod, so it counts only for an address that its node could have given it.
class RemoteAddresses {
 public:
  explicit RemoteAddresses(const kube::Store<Node>& nodes) : nodes_(nodes) {}

  // These add to `dirty` the pods whose addresses may have changed with it.
  void on_pod(const RemotePod* before, const RemotePod* after, std::set<kube::Key>& dirty);
  void on_node(const Symbol& name, std::set<kube::Key>& dirty) const;

  std::vector<IpAddress> of(const RemotePod& pod, const AddressPlan& plan) const;

 private:
  void count(const RemotePod& pod, int change);
  bool could_be_given(const RemotePod& pod, const IpAddress& address) const;

  const kube::Store<Node>& nodes_;
  // How many pods of a node have each in their status.
  std::map<std::pair<Symbol, IpAddress>, int> confirmed_;
  std::map<Symbol, std::set<kube::Key>> annotated_by_node_;
};

}  // namespace ovenbird::network
