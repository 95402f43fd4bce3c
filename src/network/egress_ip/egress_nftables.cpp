#include "network/egress_ip/egress_nftables.hpp"

namespace ovenbird::network {

void add_egress_rules(const LocalNode& node, Family family, const HostEgress& egress, NftTable& table) {
  std::vector<std::string> pods;
  std::vector<std::string> marks;
  std::vector<std::string> sources;
  std::vector<std::string> held;
  for (const auto& [pod, through] : egress.pods) {
    if (pod.family() != family) continue;
    pods.push_back(pod.str());
    if (!through) continue;
    marks.push_back(fmt::format("{} : {:#x}", pod, through->mark()));
    sources.push_back(fmt::format("{} : {}", pod, through->address));
  }
  for (const host::EgressAddress& own : egress.held) {
    if (own.address.family() == family && !own.is_on_uplink()) held.push_back(own.address.str());
  }
  const auto nodes = transformed(of_family(egress.nodes, family), &IpAddress::str);

  const char* ip = nft_ip(family);
  // nft 1.0.6 crashes when it lists a set of one `type` that libnftables 1.1 has written. `typeof` is safe.
  const std::string address = fmt::format("{} saddr", ip);
  const auto set = [&](std::string_view name, const std::vector<std::string>& elements) {
    return table.declare("set", name, family, "typeof " + address, elements);
  };
  const auto map = [&](std::string_view name, const std::string& to,
                       const std::vector<std::string>& elements) {
    return table.declare("map", name, family, fmt::format("typeof {} : {}", address, to), elements);
  };
  const std::string to_outside = fmt::format("{} daddr != {}", ip, set("nodes", nodes));
  table.steer += fmt::format("{} meta mark set {} saddr map {}\n", to_outside, ip,
                             map("egress_marks", "meta mark", marks));
  table.postrouting += fmt::format("meta mark & {0:#x} != 0 snat {1} to {1} saddr map {2}\n",
                                   host::kEgressLinkMark, ip, map("egress_sources", address, sources));

  for (const Subnet& range : node.network().ranges(family))
    table.leaks += fmt::format("{} saddr {} drop\n", ip, range);
  const std::string selected = set("egress_pods", pods);
  table.leaks += fmt::format("ct original {0} saddr {1} {2} {0} saddr != {3} drop\n", ip, selected,
                             to_outside, set("egress_ips", held));
}

}  // namespace ovenbird::network
