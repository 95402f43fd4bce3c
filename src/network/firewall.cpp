#include "network/firewall.hpp"

#include <vector>

#include "base/text.hpp"

namespace ovenbird::network {
namespace {

// Set on a connection's first packet between the two NAT hooks: leave its source alone.
constexpr std::uint32_t kKeepSource = 0x00800000;
// Targets share this many lots between them, and each connection draws one.
constexpr std::size_t kLots = 65536;

struct Chains {
  std::string guard;
  std::string prerouting;
  std::string output;
  std::string postrouting;
};

struct Elements {
  using List = std::vector<std::string>;
  List targets;
  List keep_source;
  List by_chance;
  List by_client;
  List dropped;
  List guarded;
  List allowed;
};

std::string target_of(const SocketAddress& target) {
  return fmt::format("{} . {}", target.address, target.port);
}

void add_entry(const Entry& entry, Elements& elements) {
  const std::string key = fmt::format("{} . {} . {}", entry.address.address, static_cast<int>(entry.protocol),
                                      entry.address.port);
  elements.targets.push_back(key + " : " + target_of(entry.target));
  if (entry.allowed_sources) {
    elements.guarded.push_back(key);
    for (const Subnet& range : *entry.allowed_sources)
      elements.allowed.push_back(fmt::format("{} . {}", key, range));
  }
  if (!entry.outside_targets) return;
  const std::size_t count = std::min(entry.outside_targets->size(), kLots / 2);
  (count == 0 ? elements.dropped : elements.keep_source).push_back(key);
  for (std::size_t i = 0; i < count; ++i) {
    (entry.sticky ? elements.by_client : elements.by_chance)
        .push_back(fmt::format("{} . {}-{} : {}", key, i * kLots / count, (i + 1) * kLots / count - 1,
                               target_of((*entry.outside_targets)[i])));
  }
}

class FamilyRules {
 public:
  FamilyRules(const Site& site, Family family)
      : site_(site),
        plan_(site.plan()),
        family_(family),
        ip_(by_family(family, "ip", "ip6")),
        key_(ip_ + " daddr . meta l4proto . th dport"),
        from_outside_(fmt::format(R"(iifname != "{}")", kManagementPort)) {}

  void add_entries(const Elements& elements, std::string& sets, Chains& chains) const {
    // Declares a set or map, and returns how a rule names it.
    const auto declare = [&](std::string_view kind, std::string_view name, const std::string& type,
                             const Elements::List& list) {
      sets += fmt::format("{} {}{} {{\n{}\n", kind, name, by_family(family_, 4, 6), type);
      if (!list.empty()) sets += "elements = { " + join(list, ",\n") + " }\n";
      sets += "}\n";
      return fmt::format("@{}{}", name, by_family(family_, 4, 6));
    };
    const std::string address = by_family(family_, "ipv4_addr", "ipv6_addr");
    const std::string key_type = fmt::format("type {} . inet_proto . inet_service", address);

    const std::string guarded = declare("set", "guarded", key_type, elements.guarded);
    const std::string allowed =
        declare("set", "allowed", key_type + " . " + address + "; flags interval", elements.allowed);
    chains.guard += fmt::format("{0} {1} {0} . {2} saddr != {3} drop\n", key_, guarded, ip_, allowed);

    chains.prerouting += fmt::format("{} {} {} drop\n", from_outside_, key_,
                                     declare("set", "dropped", key_type, elements.dropped));
    chains.prerouting +=
        fmt::format("{} {} {} meta mark set meta mark | {:#x}\n", from_outside_, key_,
                    declare("set", "keep_source", key_type, elements.keep_source), kKeepSource);
    const auto spread = [&](std::string_view name, const std::string& draw, const Elements::List& list) {
      const std::string type = fmt::format(
          "typeof {} . numgen random mod {} : {} daddr . th dport; flags interval", key_, kLots, ip_);
      chains.prerouting +=
          fmt::format("{} {}", from_outside_, dnat(key_ + " . " + draw, declare("map", name, type, list)));
    };
    spread("by_chance", fmt::format("numgen random mod {}", kLots), elements.by_chance);
    spread("by_client", fmt::format("jhash {} saddr mod {} seed 1", ip_, kLots), elements.by_client);

    const std::string to_target =
        dnat(key_, declare("map", "targets", fmt::format("{} : {} . inet_service", key_type, address),
                           elements.targets));
    chains.prerouting += to_target;
    chains.output += to_target;
  }

  void add_masquerading(Chains& chains) const {
    // The gateway router knows a backend at the node's address by the host's stand-in.
    const IpAddress host = plan_.address(Masquerade::host, family_);
    chains.prerouting +=
        fmt::format("{0} saddr {1} {0} daddr {2} dnat {0} to {3}\n", ip_,
                    plan_.address(Masquerade::router, family_), host, site_.node_address(family_));
    // Into OVN, the source must be one that OVN routes back here.
    for (const Subnet& services : plan_.service_subnets) {
      if (services.family() == family_)
        chains.postrouting += fmt::format("{0} daddr {1} snat {0} to {2}\n", ip_, services, host);
    }
    chains.postrouting += fmt::format(R"(oifname "{0}" {1} saddr != {2} snat {1} to {2})"
                                      "\n",
                                      kManagementPort, ip_, site_.management_address(family_).address);
    if (site_.is_shared_gateway()) return;
    chains.postrouting += fmt::format(R"(iifname "{}" {} saddr {} masquerade)"
                                      "\n",
                                      kManagementPort, ip_, site_.subnet(family_));
  }

 private:
  std::string dnat(const std::string& key, const std::string& map) const {
    return fmt::format("meta l4proto {{ 6, 17, 132 }} dnat {} addr . port to {} map {}\n", ip_, key, map);
  }

  const Site& site_;
  const AddressPlan& plan_;
  Family family_;
  std::string ip_;
  std::string key_;
  std::string from_outside_;
};

std::string chain(std::string_view name, std::string_view hook, const std::string& rules) {
  return fmt::format("chain {} {{\n{}\n{}}}\n", name, hook, rules);
}

}  // namespace

std::string firewall_table(const Site& site, std::span<const Entry* const> entries) {
  PerFamily<Elements> elements;
  for (const Entry* entry : entries) add_entry(*entry, elements[entry->address.family()]);

  std::string table;
  Chains chains{.prerouting = "jump guard\n",
                .output = "jump guard\n",
                .postrouting = fmt::format(
                    "meta mark & {0:#x} != 0 meta mark set meta mark ^ {0:#x} accept\n", kKeepSource)};
  for (const Family family : site.plan().families()) {
    const FamilyRules rules(site, family);
    rules.add_entries(elements[family], table, chains);
    rules.add_masquerading(chains);
  }
  if (site.config->datapath == Datapath::kernel) {
    // Each flow in a tunnel has a source port of its own, and none is ever answered.
    const auto untracked = [&config = *site.config](std::string_view field) {
      return fmt::format("udp dport {} {} {} {} notrack\n", config.encap_port,
                         by_family(config.encap_ip.family(), "ip", "ip6"), field, config.encap_ip);
    };
    table += chain("tunnel_in", "type filter hook prerouting priority -300", untracked("daddr"));
    table += chain("tunnel_out", "type filter hook output priority -300", untracked("saddr"));
  } else {
    // In user space the kernel sees each frame on the NIC too. The rule stops matching once the NIC has its
    // routes back.
    table += chain("duplicates", "type filter hook prerouting priority -450",
                   fmt::format("iifname \"{}\" fib saddr . iif oif missing drop\n", site.uplink.name));
  }
  return table + chain("guard", "", chains.guard) +
         chain("prerouting", "type nat hook prerouting priority -100", chains.prerouting) +
         chain("output", "type nat hook output priority -100", chains.output) +
         chain("postrouting", "type nat hook postrouting priority 100", chains.postrouting);
}

}  // namespace ovenbird::network
