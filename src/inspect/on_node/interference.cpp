#include "inspect/on_node/interference.hpp"

#include "base/containers.hpp"
#include "host/iptables.hpp"
#include "host/nftables.hpp"
#include "host/routing.hpp"
#include "inspect/blocking.hpp"
#include "inspect/on_node/host_walk.hpp"
#include "network/model/local_node.hpp"

namespace ovenbird::inspect {
namespace {

// The links that the host forwards the pods' and the Services' traffic from and to.
std::vector<std::string> forwarded_links(const NodeInfo& node_info) {
  return {network::kManagementPort, node_info.bridge};
}

// It tries a pod's connection to the outside, and one from there to a Service.
std::string find_nftables_drop(const Document& listing, const NodeInfo& node_info, const Subnet& own) {
  const Ruleset rules(listing, kernel_routes());
  const SocketAddress pod{own.at(network::kFirstPodOffset).address, 49152};
  const SocketAddress outside{IpAddress::from(by_family(own.family(), "198.51.100.250", "2001:db8:ffff::fa")),
                              443};
  const std::string& way_out = node_info.bridge == host::kRoutedBridge ? node_info.uplink : node_info.bridge;
  for (const std::string& link : forwarded_links(node_info)) {
    const Packet out{"tcp", pod, outside};
    const Packet in{"tcp", outside, pod};
    for (HostPacket packet :
         {HostPacket{out, out, link, way_out}, HostPacket{in, in, way_out, link, 0, true}}) {
      if (std::string rule = rules.find_stop("forward", packet); !rule.empty()) return rule;
    }
  }
  // With the user-space datapath, the host forwards the tunnels too.
  if (node_info.bridge != host::kRoutedBridge || !host::Routing().link("ovs-netdev")) return {};
  const Packet tunnel{"udp", outside, {outside.address, 6081}};
  HostPacket packet{tunnel, tunnel, way_out, node_info.bridge};
  return rules.find_stop("forward", packet);
}

bool legacy_drops(const std::string& rules, const NodeInfo& node_info) {
  const std::vector<std::string_view> lines = split(rules, '\n');
  const auto has_line = [&](const std::string& start, const std::string& end) {
    return std::ranges::any_of(
        lines, [&](std::string_view line) { return line.starts_with(start) && line.ends_with(end); });
  };
  return has_line(":FORWARD DROP", "") &&
         !std::ranges::all_of(forwarded_links(node_info), [&](const std::string& link) {
           return has_line("-A ", "-i " + link + " -j ACCEPT") &&
                  has_line("-A ", "-o " + link + " -j ACCEPT");
         });
}

// In each of its modes, by the rules that it leaves behind when it ends, too.
bool has_kube_proxy(const Document& listing, const std::string& legacy_rules) {
  return legacy_rules.contains(":KUBE-SERVICES ") ||
         std::ranges::any_of(listing["nftables"].items(), [](const Document& item) {
           return item["table"]["name"].text() == "kube-proxy" ||
                  item["chain"]["name"].text() == "KUBE-SERVICES";
         });
}

}  // namespace

std::string forwarding_advice(const NodeInfo& node_info) {
  const std::vector<std::string> links = forwarded_links(node_info);
  return fmt::format(
      "Have it accept what is forwarded from and to {0}, as with `iptables -I FORWARD -i {1} -j ACCEPT` and the same with -o, `ufw route allow in on {1}` and the same with out, or `firewall-cmd --zone=trusted --add-interface={1}`: docs/guides/install.md#open-the-firewall",
      join(links, " and "), links.front());
}

std::vector<Finding> find_interference(const NodeInfo& node_info, const std::vector<Subnet>& own) {
  json::array foreign;
  for (const auto& [name, table] : host::list_foreign_nftables()) {
    for (const Document& item : parse_document(table)["nftables"].items()) foreign.push_back(item.value());
  }
  const Document listing(json::object{{"nftables", std::move(foreign)}});

  std::vector<std::string> stops;
  std::string legacy_rules;
  for (const Subnet& address : own) {
    const std::string rules = host::list_legacy_iptables(address.family());
    legacy_rules += rules;
    if (legacy_drops(rules, node_info))
      stops.push_back(
          fmt::format("the policy of the chain FORWARD in {}", host::legacy_iptables(address.family())));
    if (std::string rule = find_nftables_drop(listing, node_info, address);
        !rule.empty() && !contains(stops, rule))
      stops.push_back(std::move(rule));
  }

  std::vector<Finding> findings;
  if (!stops.empty()) {
    findings.push_back(
        {"ForwardingBlocked",
         fmt::format("the host's firewall drops what the host forwards for pods and Services, by {}. {}",
                     join(stops, " and "), forwarding_advice(node_info))});
  }
  if (has_kube_proxy(listing, legacy_rules)) {
    findings.push_back(
        {"KubeProxyFound",
         "kube-proxy has rules on this host, which compete with Ovenbird's for Services. Delete its DaemonSet, then reboot the node or run `kube-proxy --cleanup` there: docs/guides/install.md#remove-kube-proxy"});
  }
  return findings;
}

}  // namespace ovenbird::inspect
