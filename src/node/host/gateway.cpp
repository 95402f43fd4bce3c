#include "node/host/gateway.hpp"

#include <filesystem>
#include <thread>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/task.hpp"
#include "base/text.hpp"
#include "host/link_config.hpp"
#include "host/nftables.hpp"
#include "host/nic_users.hpp"
#include "host/takeover.hpp"
#include "network/model/local_node.hpp"
#include "node/host/ovs_vsctl.hpp"

namespace ovenbird::node {
namespace {

using Bridging = host::Uplink::Bridging;

Gateway routed_on(const std::string& link) {
  return {.uplink = {.name = link, .bridge = host::kRoutedBridge, .bridging = Bridging::none}};
}

// The bridge of Open vSwitch that the link is, or is in, unless an agent has put its NIC there.
std::optional<Gateway> on_hosts_bridge(const host::Link& link, const Options& options) {
  const OvsVsctl vsctl(options);
  if (!vsctl.answers()) return std::nullopt;
  const std::map<std::string, bool> bridges = vsctl.rows("Bridge");
  if (!bridges.contains(link.name) && !vsctl.rows("Interface").contains(link.name)) return std::nullopt;
  const std::string bridge = bridges.contains(link.name) ? link.name : vsctl.run({"iface-to-br", link.name});
  const bool* is_our_bridge = lookup(bridges, bridge);
  if (is_our_bridge != nullptr && *is_our_bridge) return std::nullopt;

  const std::string listing = vsctl.run({"list-ifaces", bridge});
  std::vector<std::string> nics;
  for (const std::string_view name : split(listing, '\n')) {
    if (vsctl.run({"get", "Interface", std::string(name), "type"}) != "patch") nics.emplace_back(name);
  }
  if (nics.empty() || vsctl.rows("Interface")[nics.front()]) return std::nullopt;

  const std::string holder = link.may_be_ovs_bridge() ? link.name : bridge;
  if (nics.size() > 1)
    return fall_back(holder, options, fmt::format("{} has several ports, {}", bridge, join(nics, " and ")));
  for (const std::string& port : {bridge, nics.front()}) {
    if (const std::string tag = vsctl.run({"--if-exists", "get", "Port", port, "tag"}); tag != "[]")
      return fall_back(holder, options, fmt::format("{} is not an untagged port of {}", port, bridge));
  }
  const bool is_userspace = vsctl.run({"get", "Bridge", bridge, "datapath_type"}) == "netdev";
  if (is_userspace != (options.config.datapath == network::Datapath::userspace))
    return fall_back(holder, options, bridge + " is on the other datapath");
  return Gateway{options.config.gateway_mode,
                 {.name = nics.front(), .bridge = bridge, .bridging = Bridging::by_host}};
}

// Debian's service keeps its database across boots. Other distributions' drop transient ports by themselves.
bool seizes_nic_at_boot(const Options& options) {
  const std::string path = options.host_root + "/etc/default/openvswitch-switch";
  if (!std::filesystem::exists(path)) return false;
  const std::string settings = read_file(path);
  for (const std::string_view line : split(settings, '\n')) {
    if (!line.starts_with('#') && line.contains("--delete-transient-ports")) return false;
  }
  // The service's start script leaves this key.
  const OvsVsctl vsctl(options);
  return vsctl.answers() &&
         !vsctl.run({"--if-exists", "get", "Open_vSwitch", ".", "external_ids:rundir"}).empty();
}

void leave_bridge(host::Routing& routing, const Options& options, const host::Link& bridge) {
  const OvsVsctl vsctl(options);
  const bool is_running = vsctl.answers();
  const bool is_ours = is_running && vsctl.rows("Bridge")[bridge.name];
  if (const auto nic = host::taken_nic(routing, bridge)) {
    const auto ports = is_running ? vsctl.rows("Port") : std::map<std::string, bool>();
    if (const bool* is_our_port = lookup(ports, nic->name);
        is_ours || is_our_port == nullptr || *is_our_port) {
      // The addresses go back even if ovs-vswitchd is too busy to say that it has let go.
      if (is_running) vsctl.run({"--no-wait", "--if-exists", "del-port", nic->name});
      for (const Deadline end = after(20s);
           Clock::now() < end && routing.link(nic->index).value_or(host::Link()).master != 0;)
        std::this_thread::sleep_for(5ms);
      host::release_uplink(routing, nic->name);
      std::filesystem::remove(options.uplink_record());
    }
  }
  host::configure(routing, {.name = bridge.name});
  if (is_ours) {
    vsctl.run({"del-br", bridge.name});
  } else if (is_running && vsctl.rows("Bridge").contains(bridge.name)) {
    run_command({.arguments = {"ovs-ofctl", "--bundle", "replace-flows",
                               "unix:" + options.bridge_socket(bridge.name), "-"},
                 .input = "priority=0,actions=NORMAL"});
    routing.set_alias(bridge, host::taken_nic(routing, bridge) ? "" : bridge.alias);
  }
}

}  // namespace

Gateway fall_back(const std::string& link, const Options& options, const std::string& cause) {
  Gateway gateway = routed_on(link);
  gateway.fallback = fmt::format("the gateway mode is routed instead of {}, because {}",
                                 network::mode_name(options.config.gateway_mode), cause);
  return gateway;
}

Gateway choose_gateway(host::Routing& routing, const Options& options) {
  const bool is_routed = options.config.gateway_mode == network::GatewayMode::routed;
  const host::Link link =
      host::choose_uplink(routing, options.gateway_interface,
                          is_routed ? options.node_ips : std::vector<IpAddress>(), options.gateway_vlan);
  if (is_routed) return routed_on(link.name);
  if (link.kind == "bridge")
    return fall_back(link.name, options, link.name + " is a Linux bridge, which is used as it is");
  if (auto gateway = on_hosts_bridge(link, options)) return std::move(*gateway);

  if (!link.is_ethernet || link.may_be_ovs_bridge()) {
    fail(
        "{} cannot be the uplink in {} mode, which takes an Ethernet NIC, a bond, a VLAN, or a bridge of a running Open vSwitch; choose one with --gateway-interface",
        link.name, network::mode_name(options.config.gateway_mode));
  }
  host::check_link_name(link.name);
  const std::string bridge = host::bridge_name(link.name);
  if (const auto other = routing.link(bridge); other && !other->may_be_ovs_bridge())
    fail("{} exists and is not Open vSwitch's; the uplink {} needs that name for its bridge", bridge,
         link.name);
  return {options.config.gateway_mode, {.name = link.name, .bridge = bridge, .bridging = Bridging::by_agent}};
}

std::string fallback_mark(const Options& options) { return options.run_dir + "/uplink-returned"; }

std::string find_seizure_at_boot(const std::string& nic, const Options& options) {
  if (!seizes_nic_at_boot(options)) return {};
  return nic +
         " would be seized by the host's Open vSwitch at the next boot, since that runs without --delete-transient-ports";
}

std::string find_obstacle(host::Routing& routing, const host::Uplink& uplink, const Options& options) {
  std::string cause =
      host::find_tied_address(routing, uplink, std::filesystem::exists(fallback_mark(options)));
  if (cause.empty()) cause = host::find_tied_program(routing, uplink, options.host_root);
  return cause.empty() ? find_seizure_at_boot(uplink.name, options) : cause;
}

bool holds_nic(host::Routing& routing, const Options& options, const host::Link& bridge) {
  if (host::taken_nic(routing, bridge)) return true;
  // An agent may have ended between putting the NIC in and giving the bridge its alias.
  const OvsVsctl vsctl(options);
  return bridge.name.starts_with("br") && !bridge.name.starts_with("br-") && vsctl.answers() &&
         vsctl.rows("Bridge")[bridge.name];
}

void leave_bridges(host::Routing& routing, const Options& options, const std::string& kept) {
  const std::vector<host::Address> addresses = routing.addresses();
  for (const host::Link& link : routing.links()) {
    if (!link.may_be_ovs_bridge() || link.name == kept || link.name == network::kManagementPort) continue;
    // A /32 or /128 of ours is an egress IP, and does not count.
    const bool has_our_address = std::ranges::any_of(addresses, [&](const host::Address& address) {
      return address.link == link.index && address.is_ours() && address.subnet.size() > 1;
    });
    if (has_our_address || link.name == host::kRoutedBridge || holds_nic(routing, options, link))
      leave_bridge(routing, options, link);
  }
}

void abandon_takeover(const Options& options, const host::Uplink& uplink) {
  host::Routing routing;
  const auto nic = routing.link(uplink.name);
  if (uplink.bridging != Bridging::by_agent || !nic) return;
  const bool has_address =
      std::ranges::any_of(host::LinkState::read(routing, *nic).addresses, [&](const host::Address& address) {
        return address.subnet == uplink.address[address.subnet.family()];
      });
  if (const OvsVsctl vsctl(options); has_address && vsctl.answers() && vsctl.rows("Port")[nic->name])
    vsctl.run({"--no-wait", "del-port", nic->name});
}

}  // namespace ovenbird::node
