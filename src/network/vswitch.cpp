#include "network/vswitch.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"
#include "network/annotations.hpp"
#include "network/pods.hpp"
#include "network/tables.hpp"
#include "network/topology.hpp"

namespace ovenbird::network {
namespace {

using ovsdb::Row;
using ovsdb::RowId;
using ovsdb::Rows;

// Returns the port's interface.
Row& add_port(Rows& rows, const VSwitchFacts& facts, const RowId& bridge, const std::string& name,
              const ovsdb::StringMap& other_config = {}) {
  if (const auto* foreign = lookup(facts.foreign_interfaces, name))
    return rows.amend({&ovs::kInterface, *foreign});
  Row& interface = rows.add(ovs::kInterface, name);
  rows.add(bridge, "ports", ovs::kPort, name)
      .set("interfaces", interface.id())
      .set_map("other_config", other_config);
  return interface;
}

}  // namespace

std::optional<VSwitchFacts> VSwitchFacts::read(const ovsdb::Replica& replica, const NodeConfig& config,
                                               const host::Uplink& uplink) {
  const Row* root = replica.find(ovs::kVSwitch);
  if (root == nullptr) return std::nullopt;
  const ovsdb::Datum& settings = (*root)["external_ids"];
  VSwitchFacts facts{.root = root->id().uuid, .chassis = std::string(settings.text_at("system-id"))};
  if (!is_plain_name(facts.chassis)) facts.chassis = ovsdb::Uuid::derive("chassis " + config.name).str();
  for (const std::string_view mapping : split(settings.text_at("ovn-bridge-mappings"), ',')) {
    if (mapping.substr(0, mapping.find(':')) != kPhysicalNetwork)
      facts.other_bridge_mappings.append(mapping).append(",");
  }
  if (const Row* bridge = replica.find(ovs::kBridge, "br-int")) facts.integration_bridge = bridge->id().uuid;
  if (const Row* bridge = replica.find(ovs::kBridge, uplink.bridge);
      bridge != nullptr && !bridge->id().uuid.is_ours()) {
    facts.foreign_bridge = bridge->id().uuid;
  }
  for (const std::string& name : {uplink.name, uplink.bridge, std::string(kManagementPort)}) {
    const Row* interface = replica.find(ovs::kInterface, name);
    if (interface != nullptr && !interface->id().uuid.is_ours())
      facts.foreign_interfaces[name] = interface->id().uuid;
  }
  return facts;
}

Rows uplink_rows(const NodeConfig& config, const host::Uplink& uplink, const VSwitchFacts& facts,
                 std::int64_t next_cfg) {
  Rows rows("uplink");
  const std::string datapath = config.datapath == Datapath::kernel ? "system" : "netdev";
  const RowId root{&ovs::kVSwitch, facts.root};
  Row& settings = rows.amend(root);
  settings.set("next_cfg", next_cfg);
  settings.set_map("external_ids",
                   {{"system-id", facts.chassis},
                    {"hostname", config.name},
                    {"ovn-remote", config.southbound},
                    {"ovn-encap-type", "geneve"},
                    {"ovn-encap-ip", config.encap_ip.str()},
                    {"ovn-is-interconn", "true"},
                    {"ovn-monitor-all", "true"},
                    {"ovn-bridge-datapath-type", datapath},
                    {"ovn-bridge-mappings",
                     fmt::format("{}{}:{}", facts.other_bridge_mappings, kPhysicalNetwork, uplink.bridge)}});

  using enum host::Uplink::Attachment;
  if (uplink.attachment == host_bridge) return rows;
  Row& bridge = facts.foreign_bridge ? rows.amend({&ovs::kBridge, *facts.foreign_bridge})
                                     : rows.add(root, "bridges", ovs::kBridge, uplink.bridge);
  const Mac mac = uplink.attachment == taken ? uplink.mac : routed_mac(config.plan, Masquerade::host);
  bridge.set("datapath_type", datapath).set_map("other_config", {{"hwaddr", mac.str()}});
  add_port(rows, facts, bridge.id(), uplink.bridge).set("type", "internal").set("mtu_request", uplink.mtu);
  // Open vSwitch's start-up can drop transient ports, so that it does not seize the NIC before the agent
  // runs.
  if (uplink.attachment == taken) add_port(rows, facts, bridge.id(), uplink.name, {{"transient", "true"}});
  return rows;
}

Rows management_port_rows(const Site& site, const VSwitchFacts& facts) {
  Rows rows("management port");
  if (!facts.integration_bridge) return rows;
  add_port(rows, facts, {&ovs::kBridge, *facts.integration_bridge}, kManagementPort)
      .set("type", "internal")
      .set("mac",
           mac_for(site.per_family([&](Family family) { return site.management_address(family); })).str())
      .set("mtu_request", site.config->mtu)
      .set_map("external_ids", {{"iface-id", management_port_name(site.name())}});
  return rows;
}

void add_sandbox_port(const Sandbox& sandbox, const VSwitchFacts& facts, Rows& rows) {
  if (!facts.integration_bridge || !sandbox.has_veth) return;
  add_port(rows, facts, {&ovs::kBridge, *facts.integration_bridge}, sandbox.veth)
      .set_map("external_ids", {{"iface-id", pod_port_name(sandbox.pod)},
                                {"iface-id-ver", sandbox.lease.pod_uid},
                                {"attached_mac", sandbox.lease.held.mac.str()},
                                {"ip_addresses", join(sandbox.lease.held.addresses, ",")},
                                {"sandbox", sandbox.container_id}});
}

ovsdb::Uuid sandbox_interface(const Sandbox& sandbox) {
  return RowId::of(pod_owner(sandbox.pod), ovs::kInterface, sandbox.veth).uuid;
}

std::string patch_port_name(const std::string& node_name, const std::string& bridge) {
  return "patch-" + localnet_port_name(node_name, bridge) + "-to-br-int";
}

bool is_installed(const Row* interface) {
  return interface != nullptr && (*interface)["external_ids"].text_at("ovn-installed") == "true";
}

}  // namespace ovenbird::network
