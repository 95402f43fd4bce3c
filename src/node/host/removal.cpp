#include "node/host/removal.hpp"

#include <filesystem>
#include <thread>

#include "base/log.hpp"
#include "base/process.hpp"
#include "base/task.hpp"
#include "base/text.hpp"
#include "cni/protocol.hpp"
#include "host/egress_links.hpp"
#include "host/nftables.hpp"
#include "host/spare_nic.hpp"
#include "host/takeover.hpp"
#include "host/uplink_record.hpp"
#include "network/model/local_node.hpp"
#include "node/cni/install.hpp"
#include "node/host/gateway.hpp"
#include "node/host/ovs_vsctl.hpp"
#include "node/host/physical_networks.hpp"
#include "node/host/run_lock.hpp"

namespace ovenbird::node {
namespace {

constexpr int kSecondsForSwitchToEnd = 60;

std::vector<std::string> taken_nics(host::Routing& routing) {
  std::vector<std::string> nics;
  for (const host::Link& link : routing.links()) {
    if (const auto nic = host::taken_nic(routing, link)) nics.push_back(nic->name);
  }
  return nics;
}

// ovenbird-daemon has a lock on its folder while it runs Open vSwitch, and until it has given the uplink
// back.
bool charts_switch_runs(const Options& options) {
  return std::filesystem::exists(options.ovs_run_dir) && !try_lock(options.ovs_run_dir);
}

void wait_for_charts_switch(const Options& options) {
  for (int waited = 0; charts_switch_runs(options); ++waited) {
    if (waited == kSecondsForSwitchToEnd) fail("the chart's Open vSwitch is still running; stop it first");
    std::this_thread::sleep_for(1s);
  }
}

// An OVNChassis on the user-space datapath has moved a NIC's address to this bridge, whose alias names the
// NIC.
void release_tunnel_address(host::Routing& routing) {
  constexpr std::string_view kAlias = "ovenbird tunnel address of ";
  const auto bridge = routing.link("br-tunnel");
  if (!bridge || !bridge->alias.starts_with(kAlias)) return;
  if (const auto nic = routing.link(bridge->alias.substr(kAlias.size()))) {
    host::LinkState::read(routing, *bridge).add_to(routing, bridge->index, *nic);
    run_command({.arguments = {"ip", "link", "set", nic->name, "arp", "on"}});
  }
  routing.remove_link(bridge->name);
}

// Both datapaths outlast ovs-vswitchd, with their links.
void remove_ended_switch(host::Routing& routing) {
  const auto datapath = routing.link("ovs-system");
  const std::vector<host::Link> links = routing.links();
  for (const std::string& nic : taken_nics(routing)) {
    if (const auto link = routing.link(nic); datapath && link && link->master == datapath->index)
      run_command({.arguments = {"ovs-dpctl", "del-if", "system@ovs-system", nic}});
    host::release_uplink(routing, nic);
    if (!datapath) routing.remove_link(host::bridge_name(nic));
  }
  release_tunnel_address(routing);
  if (datapath) run_command({.arguments = {"ovs-dpctl", "del-dp", "system@ovs-system"}});
  for (const host::Link& link : links) {
    if (datapath && link.master == datapath->index && link.kind == "geneve") routing.remove_link(link.name);
    if (link.name.starts_with(host::kSpareBridgePrefix)) routing.remove_link(link.name);
  }
  for (const char* name : {network::kManagementPort, host::kRoutedBridge, "br-int", "ovs-netdev"})
    routing.remove_link(name);
}

// The system-id stays, since another ovn-controller may go by it.
void remove_settings(const OvsVsctl& vsctl, const std::vector<std::string_view>& other_mappings) {
  std::vector<std::string> words = {"remove", "Open_vSwitch", ".", "external_ids"};
  for (const char* key : {"remote", "encap-type", "encap-ip", "is-interconn", "monitor-all",
                          "bridge-datapath-type", "bridge-mappings"})
    words.push_back(fmt::format("ovn-{}", key));
  if (!other_mappings.empty()) {
    words.insert(words.end(),
                 {"--", "set", "Open_vSwitch", ".",
                  fmt::format(R"(external_ids:ovn-bridge-mappings="{}")", join(other_mappings, ","))});
  }
  vsctl.run(std::move(words));
}

void leave_hosts_switch(const Options& options, const OvsVsctl& vsctl, host::Routing& routing) {
  std::string setting =
      vsctl.run({"--if-exists", "get", "Open_vSwitch", ".", "external_ids:ovn-bridge-mappings"});
  std::erase(setting, '"');
  std::vector<std::string_view> mappings = split(setting, ',');
  leave_bridges(routing, options, {});
  std::erase_if(mappings, [](std::string_view mapping) {
    const std::size_t colon = mapping.find(':');
    return mapping.substr(0, colon) == network::kPhysicalNetwork ||
           mapping.substr(colon + 1).starts_with(host::kSpareBridgePrefix);
  });
  remove_settings(vsctl, mappings);
  release_spare_nics(options, {});
  for (const auto& [name, is_ours] : vsctl.rows("Port")) {
    const bool is_pods = is_ours && name.starts_with(cni::kVethPrefix);
    const bool is_patch =
        name.starts_with("patch-") && (name.starts_with("patch-br-int-to-") || name.ends_with("-to-br-int"));
    if (is_pods || is_patch || name == network::kManagementPort) vsctl.run({"del-port", name});
  }
  if (!vsctl.rows("Bridge").contains("br-int")) return;
  const std::string left = vsctl.run({"list-ports", "br-int"});
  const auto is_tunnel = [](std::string_view port) { return port.starts_with("ovn-"); };
  if (std::ranges::all_of(split(left, '\n'), is_tunnel)) {
    vsctl.run({"del-br", "br-int"});
  } else {
    log::warning("br-int stays, since it has another program's ports");
  }
}

}  // namespace

void release_uplinks() {
  host::Routing routing;
  for (const std::string& nic : taken_nics(routing)) {
    try {
      host::hold_back_resets(nic, host::bridge_name(nic));
    } catch (const Error& error) {
      log::warning("{}", error.what());
    }
    host::release_uplink(routing, nic);
  }
}

void clean_host(const Options& options, SwitchOwner owner) {
  const Fd lock = lock_run_dir(options.run_dir);
  const OvsVsctl vsctl(options);
  host::Routing routing;
  host::restore_uplink(routing, options.uplink_record());
  if (!has_cni_plugin(options)) {
    log::info("Open vSwitch is left alone, since no agent has put its plugin in {}", options.cni_bin_dir);
  } else {
    if (owner == SwitchOwner::chart) wait_for_charts_switch(options);
    // The chart's pod starts no Open vSwitch if the host runs its own.
    const bool has_charts_database = std::filesystem::exists(options.ovs_run_dir + "/conf.db");
    if (owner == SwitchOwner::host || vsctl.answers() ||
        (!has_charts_database && routing.link("ovs-system"))) {
      leave_hosts_switch(options, vsctl, routing);
    } else {
      remove_ended_switch(routing);
    }
  }
  std::filesystem::remove(options.uplink_record());
  remove_cni(options);
  for (const host::Link& link : routing.links()) {
    if (link.name.starts_with(cni::kVethPrefix)) routing.remove_link(link.name);
  }
  host::configure_egress_links(routing, {});
  host::remove_nftables();
  log::info("the host has its network back");
}

}  // namespace ovenbird::node
