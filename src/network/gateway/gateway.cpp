#include "network/gateway/gateway.hpp"

#include "host/spare_nic.hpp"
#include "network/api/annotations.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {
namespace {

// Open vSwitch's start-up can drop transient ports, so that it does not seize a NIC before the agent runs.
void add_nic(const OvsState& state, const ovsdb::RowId& bridge, const std::string& nic, ovsdb::Rows& rows) {
  state.add_port(rows, bridge, nic, {{"transient", "true"}});
}

// Returns the start of ovn-bridge-mappings.
std::string add_physical_networks(const OvsState& state, const std::string& datapath, ovsdb::Rows& rows) {
  std::map<std::string, std::string> bridges = state.other_bridge_mappings;
  for (const PhysicalNetwork& network : state.physical_networks) {
    if (!network.problem.empty()) continue;
    const std::string& name = bridges[network.name] = host::spare_bridge_name(network.nic);
    const ovsdb::RowId bridge = rows.add({&ovs::kVSwitch, state.root}, "bridges", ovs::kBridge, name)
                                    .set("datapath_type", datapath)
                                    .id();
    state.add_port(rows, bridge, name).set("type", "internal");
    add_nic(state, bridge, network.nic, rows);
  }
  std::string mappings;
  for (const auto& [network, bridge] : bridges) mappings += fmt::format("{}:{},", network, bridge);
  return mappings;
}

void add_uplink(const NodeConfig& config, const host::Uplink& uplink, const OvsState& state,
                std::int64_t next_cfg, ovsdb::Rows& rows) {
  const std::string datapath = config.datapath == Datapath::kernel ? "system" : "netdev";
  const std::string mappings = add_physical_networks(state, datapath, rows);
  const ovsdb::RowId root{&ovs::kVSwitch, state.root};
  ovsdb::Row& settings = rows.amend(root);
  settings.set("next_cfg", next_cfg);
  settings.set_map(
      "external_ids",
      {{"system-id", state.chassis},
       {"hostname", config.name},
       {"ovn-remote", config.southbound},
       {"ovn-encap-type", "geneve"},
       {"ovn-encap-ip", config.encap_ip.str()},
       {"ovn-is-interconn", "true"},
       {"ovn-monitor-all", "true"},
       // The cache is a third of ovn-controller's memory, and helps only when it recomputes.
       {"ovn-enable-lflow-cache", "false"},
       {"ovn-bridge-datapath-type", datapath},
       {"ovn-bridge-mappings", fmt::format("{}{}:{}", mappings, kPhysicalNetwork, uplink.bridge)}});

  using enum host::Uplink::Bridging;
  if (uplink.bridging == by_host) return;
  ovsdb::Row& bridge = state.foreign_bridge ? rows.amend({&ovs::kBridge, *state.foreign_bridge})
                                            : rows.add(root, "bridges", ovs::kBridge, uplink.bridge);
  const Mac mac = uplink.bridging == by_agent ? uplink.mac : routed_mac(config.plan, Masquerade::host);
  bridge.set("datapath_type", datapath).set_map("other_config", {{"hwaddr", mac.str()}});
  state.add_port(rows, bridge.id(), uplink.bridge).set("type", "internal").set("mtu_request", uplink.mtu);
  if (uplink.bridging == by_agent) add_nic(state, bridge.id(), uplink.name, rows);
}

}  // namespace

Gateway::Gateway(Model& model, ClusterPods& /*pods*/)
    : unreachable_networks(model.engine), next_cfg(model.engine) {
  // It needs nothing from the API server, which the host may not reach until the bridge is there.
  model.vswitch(kUplinkOwner, Phase::setup).translate([&](const kube::Key&, Inputs& in, Outputs& out) {
    add_uplink(model.config, model.uplink.get(in), *model.ovs.get(in), next_cfg.get(in), out.rows);
  });

  model.engine.add(Phase::setup, [&](const kube::Key&, Inputs& in) {
    const auto& ranges = model.service_ranges.get(in);
    const Node* self = model.nodes.synced(in) ? model.nodes.find(in, model.node_key()) : nullptr;
    if (self == nullptr || !ranges) return model.sinks.annotate({&kube::kNodes, model.node_key()}, {});
    const kube::Annotations wanted = agent_annotations(
        *self, model.config, ranges->without_cluster_ips(model.uplink.get(in)), model.ovs.get(in)->chassis,
        unreachable_networks.get(in), model.policy_failures(in));
    model.sinks.annotate(self->reference(),
                         digest(wanted) == self->agent_annotations_digest ? kube::Annotations() : wanted);
    if (!ranges->problem.empty())
      model.sinks.warn(self->reference(), "ServiceRangeUnusable", ranges->problem);
  });
}

}  // namespace ovenbird::network
