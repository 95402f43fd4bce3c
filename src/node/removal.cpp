#include "node/removal.hpp"

#include <filesystem>
#include <thread>

#include "base/containers.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cni/protocol.hpp"
#include "host/egress_links.hpp"
#include "host/link_config.hpp"
#include "host/nftables.hpp"
#include "host/routing.hpp"
#include "network/site.hpp"
#include "node/cni_install.hpp"
#include "node/run_lock.hpp"
#include "ovsdb/datum.hpp"

namespace ovenbird::node {
namespace {

constexpr int kSecondsForSwitchToEnd = 60;

void release(host::Routing& routing, const std::string& nic) {
  if (host::release_uplink(routing, nic)) log::info("gave {} its addresses and routes back", nic);
}

class VSwitchTool {
 public:
  explicit VSwitchTool(const Options& options) : database_("--db=unix:" + options.ovs_run_dir + "/db.sock") {}

  std::string run(std::vector<std::string> words) const {
    words.insert(words.begin(), {"ovs-vsctl", database_, "--timeout=20"});
    return run_command({.arguments = std::move(words)});
  }

  bool answers() const {
    try {
      run({"list-br"});
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  // By name, whether an agent made the row.
  std::map<std::string, bool> rows(const char* table) const {
    const std::string listing =
        run({"--format=csv", "--data=bare", "--no-headings", "--columns=_uuid,name", "list", table});
    std::map<std::string, bool> found;
    for (const std::string_view line : split(listing, '\n')) {
      const std::size_t comma = line.find(',');
      found[std::string(line.substr(comma + 1))] =
          ovsdb::Uuid::parse(line.substr(0, comma)).value_or(ovsdb::Uuid()).is_ours();
    }
    return found;
  }

 private:
  std::string database_;
};

// Both datapaths outlast ovs-vswitchd, with their links. ovenbird-daemon has a lock on its folder until it
// has given the uplink back.
void remove_ended_switch(const Options& options, const VSwitchTool& vsctl, host::Routing& routing) {
  const std::string& folder = options.ovs_run_dir;
  for (int waited = 0; vsctl.answers() || (std::filesystem::exists(folder) && !try_lock(folder)); ++waited) {
    if (waited == kSecondsForSwitchToEnd)
      fail("Open vSwitch is still running; stop it, or give --switch host if it is the host's own");
    std::this_thread::sleep_for(1s);
  }
  const auto datapath = routing.link("ovs-system");
  const std::vector<host::Link> links = routing.links();
  for (const std::string& nic : host::bridged_uplinks(routing)) {
    if (const auto link = routing.link(nic); datapath && link && link->master == datapath->index)
      run_command({.arguments = {"ovs-dpctl", "del-if", "system@ovs-system", nic}});
    release(routing, nic);
    if (!datapath) routing.remove_link(host::bridge_name(nic));
  }
  if (datapath) run_command({.arguments = {"ovs-dpctl", "del-dp", "system@ovs-system"}});
  for (const host::Link& link : links) {
    if (datapath && link.master == datapath->index && link.kind == "geneve") routing.remove_link(link.name);
  }
  for (const char* name : {network::kManagementPort, "br-int", "ovs-netdev"}) routing.remove_link(name);
}

void leave_uplink_bridge(const Options& options, const VSwitchTool& vsctl, host::Routing& routing,
                         const std::string& nic) {
  const std::string bridge = host::bridge_name(nic);
  const std::map<std::string, bool> ports = vsctl.rows("Port");
  const bool is_our_bridge = vsctl.rows("Bridge")[bridge];
  if (const bool* is_ours = lookup(ports, nic); is_our_bridge || is_ours == nullptr || *is_ours) {
    vsctl.run({"--if-exists", "del-port", nic});
    release(routing, nic);
  }
  if (is_our_bridge) {
    vsctl.run({"del-br", bridge});
    return;
  }
  host::configure(routing, {.name = bridge});
  run_command({.arguments = {"ovs-ofctl", "replace-flows", "unix:" + options.bridge_socket(bridge), "-"},
               .input = "priority=0,actions=NORMAL"});
}

// The system-id stays, since another ovn-controller may go by it.
void remove_settings(const VSwitchTool& vsctl, const std::vector<std::string_view>& other_mappings) {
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

void leave_hosts_switch(const Options& options, const VSwitchTool& vsctl, host::Routing& routing) {
  std::string setting =
      vsctl.run({"--if-exists", "get", "Open_vSwitch", ".", "external_ids:ovn-bridge-mappings"});
  std::erase(setting, '"');
  std::vector<std::string_view> mappings = split(setting, ',');
  for (const std::string& nic : host::bridged_uplinks(routing)) {
    if (contains(mappings, fmt::format("{}:{}", network::kPhysicalNetwork, host::bridge_name(nic))))
      leave_uplink_bridge(options, vsctl, routing, nic);
  }
  std::erase_if(mappings, [](std::string_view mapping) {
    return mapping.substr(0, mapping.find(':')) == network::kPhysicalNetwork;
  });
  remove_settings(vsctl, mappings);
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
  for (const std::string& nic : host::bridged_uplinks(routing)) {
    try {
      host::hold_back_resets(nic, host::bridge_name(nic));
    } catch (const Error& error) {
      log::warning("{}", error.what());
    }
    release(routing, nic);
  }
}

void clean_host(const Options& options, SwitchOwner owner) {
  const Fd lock = lock_run_dir(options.run_dir);
  const VSwitchTool vsctl(options);
  host::Routing routing;
  if (!has_cni_plugin(options)) {
    log::info("Open vSwitch is left alone, since no agent has put its plugin in {}", options.cni_bin_dir);
  } else if (owner == SwitchOwner::chart) {
    remove_ended_switch(options, vsctl, routing);
  } else {
    leave_hosts_switch(options, vsctl, routing);
  }
  remove_cni(options);
  for (const host::Link& link : routing.links()) {
    if (link.name.starts_with(cni::kVethPrefix)) routing.remove_link(link.name);
  }
  host::configure_egress_links(routing, {});
  host::remove_nftables();
  log::info("the host has its network back");
}

}  // namespace ovenbird::node
