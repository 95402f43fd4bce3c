#include "network/model/ovs_state.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"
#include "host/spare_nic.hpp"
#include "network/api/annotations.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {

using ovsdb::Row;

std::optional<OvsState> OvsState::read(const ovsdb::Replica& replica, const NodeConfig& config,
                                       const host::Uplink& uplink) {
  const Row* root = replica.find(ovs::kVSwitch);
  if (root == nullptr) return std::nullopt;
  const ovsdb::Datum& settings = (*root)["external_ids"];
  OvsState state{.root = root->id().uuid, .chassis = std::string(settings.text_at("system-id"))};
  if (!is_plain_name(state.chassis)) state.chassis = ovsdb::Uuid::derive("chassis " + config.name).str();
  for (const std::string_view mapping : split(settings.text_at("ovn-bridge-mappings"), ',')) {
    const std::vector<std::string_view> sides = split(mapping, ':');
    if (sides.size() == 2 && sides[0] != kPhysicalNetwork && !sides[1].starts_with(host::kSpareBridgePrefix))
      state.other_bridge_mappings.emplace(sides[0], sides[1]);
  }
  for (PhysicalNetwork network : config.physical_networks) {
    if (state.other_bridge_mappings.contains(network.name)) continue;
    const Row* interface = replica.find(ovs::kInterface, network.nic);
    if (network.problem.empty() && interface != nullptr && !interface->id().uuid.is_ours())
      network.problem = network.nic + " is in another bridge of Open vSwitch";
    state.physical_networks.push_back(std::move(network));
  }
  if (const Row* bridge = replica.find(ovs::kBridge, "br-int")) state.integration_bridge = bridge->id();
  if (const Row* bridge = replica.find(ovs::kBridge, kGuestBridge)) state.guest_bridge = bridge->id();
  if (const Row* bridge = replica.find(ovs::kBridge, uplink.bridge);
      bridge != nullptr && !bridge->id().uuid.is_ours()) {
    state.foreign_bridge = bridge->id().uuid;
  }
  for (const std::string& name : {uplink.name, uplink.bridge, std::string(kManagementPort)}) {
    const Row* interface = replica.find(ovs::kInterface, name);
    if (interface != nullptr && !interface->id().uuid.is_ours())
      state.foreign_interfaces[name] = interface->id().uuid;
  }
  return state;
}

std::string OvsState::bridge_for(std::string_view physical_network) const {
  if (const std::string* bridge = lookup(other_bridge_mappings, std::string(physical_network)))
    return *bridge;
  for (const PhysicalNetwork& network : physical_networks) {
    if (network.name == physical_network && network.problem.empty())
      return host::spare_bridge_name(network.nic);
  }
  return {};
}

Row& OvsState::add_port(ovsdb::Rows& rows, const ovsdb::RowId& bridge, const std::string& name,
                        const ovsdb::StringMap& other_config) const {
  if (const auto* foreign = lookup(foreign_interfaces, name)) return rows.amend({&ovs::kInterface, *foreign});
  Row& interface = rows.add(ovs::kInterface, name);
  rows.add(bridge, "ports", ovs::kPort, name)
      .set("interfaces", interface.id())
      .set_map("other_config", other_config);
  return interface;
}

bool is_installed(const Row* interface) {
  return interface != nullptr && (*interface)["external_ids"].text_at("ovn-installed") == "true";
}

}  // namespace ovenbird::network
