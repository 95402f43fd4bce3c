#include "node/workarounds/unrecorded_zones.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/pods/pod_ports.hpp"

namespace ovenbird::node {

Task<> await_conntrack_zones(Reconciler& reconciler, kube::Key pod, std::vector<std::string> ports) {
  const std::function<bool()> are_recorded = [&] {
    const ovsdb::Row* bridge = reconciler.vswitch().replica().find(network::ovs::kBridge, "br-int");
    return bridge == nullptr || std::ranges::none_of(ports, [&](const std::string& port) {
             return (*bridge)["external_ids"].text_at("ct-zone-" + port).empty();
           });
  };
  if (are_recorded()) co_return;
  auto& nudged = reconciler.zone().feature<network::PodPorts>().nudged;
  const auto primary = network::Attachment::primary(pod);
  nudged.set(primary, true);
  reconciler.compile();
  co_await reconciler.progress().until(are_recorded, after(1s));
  nudged.set(primary, std::nullopt);
  reconciler.compile();
}

}  // namespace ovenbird::node
