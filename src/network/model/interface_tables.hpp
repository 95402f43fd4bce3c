#pragma once

#include "network/api/pod_interface.hpp"
#include "network/engine/on_demand.hpp"

namespace ovenbird::network {

// The PodInterfaces that a node knows: its own, and all of each network that it has a pod on.
struct InterfaceTables {
  InterfaceTables(Engine& engine, const std::string& node)
      : local(engine, {"local-podinterfaces", &kPodInterfaces, kube::node_selector(node), "",
                       kNetworkAbsenceInterval}),
        local_by_pod(engine, local, pod_of),
        on_networks(engine, {"podinterfaces", &kPodInterfaces}),
        on_networks_by_pod(engine, on_networks, pod_of) {}

  static std::vector<kube::Key> pod_of(const PodInterface& interface) { return {interface.pod}; }

  // Those of the pod with that UID, in the order net1, net2 and so on.
  std::vector<const PodInterface*> of_pod(Inputs& in, const kube::Key& pod, const std::string& uid) const {
    std::vector<const PodInterface*> found = local_by_pod.find(in, pod);
    std::erase_if(found, [&](const PodInterface* each) { return each->pod_uid != uid || each->is_ending; });
    std::ranges::sort(found, {}, [](const PodInterface* each) {
      return std::pair(each->request.interface.size(), each->request.interface);
    });
    return found;
  }

  Watched<PodInterface> local;
  Index<PodInterface> local_by_pod;
  OnDemand<PodInterface> on_networks;
  Index<PodInterface> on_networks_by_pod;
};

}  // namespace ovenbird::network
