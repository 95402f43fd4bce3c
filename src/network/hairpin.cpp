#include "network/hairpin.hpp"

#include "network/acls.hpp"

namespace ovenbird::network {
namespace {

using PortRanges = std::vector<PortRange>;

// Services have no other protocols.
PortRanges every_port() { return {{Protocol::tcp}, {Protocol::udp}, {Protocol::sctp}}; }

bool is_peer(const PolicyRule& rule, const Subject& pod, const IpAddress& address) {
  return rule.any_peer || any_contains(rule.blocks, address) ||
         std::ranges::any_of(rule.pods, [&](const PodSelection& peers) { return pod.is_in(peers); });
}

PortRanges open_to_itself(const Subject& pod, const IpAddress& address,
                          const std::vector<const NetworkPolicy*>& policies,
                          NetworkPolicy::Rules NetworkPolicy::* direction) {
  PortRanges open;
  bool isolated = false;
  for (const NetworkPolicy* policy : policies) {
    if (!(policy->*direction)) continue;
    isolated = true;
    for (const PolicyRule& rule : *(policy->*direction)) {
      if (!is_peer(rule, pod, address)) continue;
      if (rule.any_port) return every_port();
      open.insert(open.end(), rule.ranges.begin(), rule.ranges.end());
      for (const PortName& port : rule.names) {
        for (const std::uint16_t number : pod.ports_named(port))
          open.push_back({port.protocol, number, number});
      }
    }
  }
  return isolated ? open : every_port();
}

PortRanges intersect(const PortRanges& left, const PortRanges& right) {
  PortRanges both;
  for (const PortRange& one : left) {
    for (const PortRange& other : right) {
      const PortRange shared{one.protocol, std::max(one.first, other.first), std::min(one.last, other.last)};
      if (one.protocol == other.protocol && shared.first <= shared.last) both.push_back(shared);
    }
  }
  sort_unique(both);
  return both;
}

}  // namespace

void add_hairpin_rules(const Site& site, const Subject& pod,
                       const std::vector<const NetworkPolicy*>& policies, ovsdb::Rows& rows) {
  std::vector<std::string> all;
  std::vector<std::string> allowed;
  for (const IpAddress& address : pod.addresses) {
    const Family family = address.family();
    all.push_back(
        fmt::format("{}.src == {}", ovn_ip(family), site.plan().address(Masquerade::hairpin, family)));
    const PortRanges open = intersect(open_to_itself(pod, address, policies, &NetworkPolicy::ingress),
                                      open_to_itself(pod, address, policies, &NetworkPolicy::egress));
    if (!open.empty()) allowed.push_back(all.back() + " && " + ports_match(open));
  }
  PortGroup group(rows, "hairpin", allowed.empty() ? "nothing" : join(allowed, "; "));
  group.add_pod(*pod.key);
  for (const std::string& match : all) group.drop(Direction::ingress, kIsolateHairpinPriority, match);
  for (const std::string& match : allowed) group.allow(Direction::ingress, kAllowHairpinPriority, match);
}

}  // namespace ovenbird::network
