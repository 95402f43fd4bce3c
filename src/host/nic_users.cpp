#include "host/nic_users.hpp"

#include <linux/rtnetlink.h>

#include <algorithm>
#include <filesystem>

#include "base/containers.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "host/iptables.hpp"
#include "host/nftables.hpp"
#include "host/takeover.hpp"

namespace ovenbird::host {
namespace {

std::string read_if_there(const std::string& path) {
  return std::filesystem::exists(path) ? read_file(path) : "";
}

// systemd-resolved asks a link's servers through that link, and only while it has an address. The first file
// is systemd-networkd's, and the second holds what others have told the resolver.
bool has_own_dns(const Link& nic, const std::string& host_root) {
  if (!std::filesystem::exists(host_root + "/run/systemd/resolve")) return false;
  for (const auto& [folder, key] :
       {std::pair("netif/links", "DNS="), std::pair("resolve/netif", "SERVERS=")}) {
    const std::string state =
        read_if_there(fmt::format("{}/run/systemd/{}/{}", host_root, folder, nic.index));
    for (const std::string_view line : split(state, '\n')) {
      if (line.starts_with(key) && line != key) return true;
    }
  }
  return false;
}

// A VRRP daemon has a raw socket for the protocol 112, and joins a group on its links unless it has unicast
// peers.
bool speaks_vrrp(const Link& nic) {
  const std::string sockets = read_if_there("/proc/net/raw") + read_if_there("/proc/net/raw6");
  if (!sockets.contains(":0070 ")) return false;
  const std::string groups = read_if_there("/proc/net/dev_mcast");
  std::vector<std::string_view> members;
  for (const std::string_view line : split(groups, '\n')) {
    if (line.ends_with("01005e000012") || line.ends_with("333300000012"))
      members.push_back(split(line, ' ')[1]);
  }
  return members.empty() || contains(members, nic.name);
}

// nftables ends a prefix with "*", and iptables with "+".
bool names_link(std::string_view word, const std::string& link) {
  const bool is_prefix = word.ends_with('*') || word.ends_with('+');
  return is_prefix ? link.starts_with(word.substr(0, word.size() - 1)) : word == link;
}

void collect_words(const json::value& value, std::vector<std::string_view>& words) {
  if (const json::string* text = value.if_string()) words.emplace_back(*text);
  if (const json::array* items = value.if_array()) {
    for (const json::value& item : *items) collect_words(item, words);
  }
  if (const json::object* fields = value.if_object()) {
    constexpr std::array<std::string_view, 6> kNames = {"name",   "table",   "chain",
                                                        "target", "comment", "prefix"};
    for (const auto& field : *fields) {
      if (!contains(kNames, std::string_view(field.key()))) collect_words(field.value(), words);
    }
  }
}

// The words of each chain or set.
using Words = std::map<std::string, std::vector<std::string_view>>;

// A chain that also names the bridge will go on working.
bool is_for_nic_alone(const Words& words, const Uplink& uplink) {
  return std::ranges::any_of(words, [&](const auto& chain) {
    const auto names = [&](const std::string& link) {
      return std::ranges::any_of(chain.second, [&](std::string_view word) { return names_link(word, link); });
    };
    return names(uplink.name) && !names(uplink.bridge);
  });
}

std::string find_rules(const Uplink& uplink) {
  for (const auto& [name, listing] : list_foreign_nftables()) {
    const json::object table = parse_object(listing);
    Words words;
    for (const json::value& item : find_array(table, {"nftables"})) {
      for (const auto& field : as_object(item)) {
        const char* group = field.key() == "rule" ? "chain" : "name";
        collect_words(field.value(), words[find_text(as_object(field.value()), {group})]);
      }
    }
    if (is_for_nic_alone(words, uplink)) return "the nftables table " + name;
  }
  for (const Family family : kFamilies) {
    const std::string rules = list_legacy_iptables(family);
    Words links;
    std::string_view table;
    for (const std::string_view rule : split(rules, '\n')) {
      if (rule.starts_with('*')) table = rule;
      const std::vector<std::string_view> words = split(rule, ' ');
      for (std::size_t at = 1; at < words.size(); ++at) {
        if (words[at - 1] == "-i" || words[at - 1] == "-o")
          links[fmt::format("{} {}", table, words[1])].push_back(words[at]);
      }
    }
    if (is_for_nic_alone(links, uplink)) return legacy_iptables(family);
  }
  return {};
}

}  // namespace

std::string find_tied_address(Routing& routing, const Uplink& uplink, bool was_returned) {
  const auto nic = routing.link(uplink.name);
  if (!nic) return {};
  const LinkState state = LinkState::read(routing, *nic);
  for (const Address& address : state.addresses) {
    if (is_floating(address, uplink)) continue;
    const Subnet& subnet = address.subnet;
    if (address.valid_for != kForever) {
      return fmt::format("{} has its address {} on a lease, from DHCP or SLAAC, which would end in a bridge",
                         nic->name, subnet);
    }
    const std::optional<Subnet>& own = uplink.address[subnet.family()];
    const bool has_moved = !contains(state.addresses, own, &Address::subnet);
    if (subnet != own && (has_moved || was_returned || subnet.size() == 1)) {
      return fmt::format("{} has the further address {}, which its owner could not remove from a bridge",
                         nic->name, subnet);
    }
  }
  for (const Route& route : state.routes) {
    if (route.protocol == RTPROT_DHCP || route.protocol == RTPROT_RA) {
      return fmt::format("{} has its route to {} from {}, which would not be renewed in a bridge", nic->name,
                         route.destination, route.protocol == RTPROT_RA ? "a router advertisement" : "DHCP");
    }
  }
  return {};
}

std::string find_tied_program(Routing& routing, const Uplink& uplink, const std::string& host_root) {
  const auto nic = routing.link(uplink.name);
  if (!nic) return {};
  if (has_own_dns(*nic, host_root))
    return nic->name + " has DNS servers in systemd-resolved, which would go unused once it is in a bridge";
  if (speaks_vrrp(*nic))
    return nic->name +
           " carries VRRP, as keepalived speaks it, which would not be heard once it is in a bridge";
  if (const std::string rules = find_rules(uplink); !rules.empty())
    return fmt::format("{} is named in {}, whose rules would not hold once it is in a bridge", nic->name,
                       rules);
  return {};
}

}  // namespace ovenbird::host
