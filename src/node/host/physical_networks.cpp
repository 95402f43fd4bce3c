#include "node/host/physical_networks.hpp"

#include "base/text.hpp"
#include "host/spare_nic.hpp"
#include "host/sysctl.hpp"
#include "node/host/gateway.hpp"
#include "node/host/ovs_vsctl.hpp"

namespace ovenbird::node {

PhysicalNetworks read_physical_networks(host::Routing& routing, const host::Uplink& uplink,
                                        const Options& options) {
  PhysicalNetworks networks = options.config.physical_networks;
  for (network::PhysicalNetwork& each : networks) {
    each.has_nic = routing.link(each.nic).has_value();
    each.problem = host::find_use_of_nic(routing, each.nic, uplink);
    if (each.problem.empty()) each.problem = find_seizure_at_boot(each.nic, options);
  }
  return networks;
}

bool are_stale(host::Routing& routing, const host::Uplink& uplink, const PhysicalNetworks& networks) {
  return std::ranges::any_of(networks, [&](const network::PhysicalNetwork& each) {
    if (!each.has_nic) return routing.link(each.nic).has_value();
    return each.problem.empty() && !host::find_use_of_nic(routing, each.nic, uplink).empty();
  });
}

void configure_spare_nics(host::Routing& routing, const PhysicalNetworks& networks,
                          network::Datapath datapath) {
  for (const network::PhysicalNetwork& each : networks) {
    const auto nic = each.problem.empty() ? routing.link(each.nic) : std::nullopt;
    if (!nic) continue;
    if (datapath == network::Datapath::userspace) host::ignore_frames_of(each.nic);
    host::ignore_frames_of(host::spare_bridge_name(each.nic));
    routing.set_up(*nic);
  }
}

void release_spare_nics(const Options& options, const PhysicalNetworks& kept) {
  const auto is_spare = [](const host::Link& link) {
    return link.name.starts_with(host::kSpareBridgePrefix);
  };
  if (std::ranges::none_of(host::Routing().links(), is_spare)) return;
  const OvsVsctl vsctl(options);
  if (!vsctl.answers()) return;
  for (const auto& [bridge, is_ours] : vsctl.rows("Bridge")) {
    const auto is_kept = [&, &name = bridge](const network::PhysicalNetwork& each) {
      return each.problem.empty() && host::spare_bridge_name(each.nic) == name;
    };
    if (!is_ours || !bridge.starts_with(host::kSpareBridgePrefix) || std::ranges::any_of(kept, is_kept))
      continue;
    const bool is_userspace = vsctl.run({"get", "Bridge", bridge, "datapath_type"}) == "netdev";
    const std::string ports = vsctl.run({"list-ports", bridge});
    vsctl.run({"--no-wait", "del-br", bridge});
    for (const std::string_view port : split(ports, '\n')) {
      if (is_userspace && host::spare_bridge_name(std::string(port)) == bridge)
        host::accept_frames_of(std::string(port));
    }
  }
}

}  // namespace ovenbird::node
