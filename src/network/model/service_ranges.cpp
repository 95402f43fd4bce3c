#include "network/model/service_ranges.hpp"

#include "network/model/ranges.hpp"

namespace ovenbird::network {
namespace {

// For a cluster without the kind ServiceCIDR.
constexpr const char* kKubeadmsRange = "10.96.0.0/12";

std::vector<Subnet> taken_ranges(const AddressPlan& plan, const host::Uplink& uplink, Family family) {
  std::vector<Subnet> taken = {plan.join[family], plan.transit[family], plan.masquerade[family]};
  append(taken, plan.pod_network.ranges(family));
  // A single address is mostly a ClusterIP, which a DNS cache or an earlier proxy has given to the host.
  for (const Subnet& address : uplink.host_addresses) {
    if (address.size() > 1 || address == uplink.address[family]) taken.push_back(address.network());
  }
  return taken;
}

// The ranges that no other contains. Sorted. Neighbours stay apart, as in the routes of running pods.
std::vector<Subnet> outermost(std::vector<Subnet> ranges) {
  std::ranges::sort(ranges);
  std::vector<Subnet> kept;
  for (const Subnet& range : ranges) {
    if (kept.empty() || !kept.back().contains(range)) kept.push_back(range);
  }
  return kept;
}

}  // namespace

ServiceRanges find_service_ranges(const AddressPlan& plan, const host::Uplink& uplink,
                                  const std::map<kube::Key, ServiceCidr>& cidrs) {
  std::vector<Subnet> named = plan.service_subnets;
  for (const auto& [key, cidr] : cidrs) append(named, cidr.ranges);
  if (named.empty()) named.push_back(Subnet::from(kKubeadmsRange));

  ServiceRanges found;
  for (const Family family : plan.families()) {
    const std::vector<Subnet> taken = taken_ranges(plan, uplink, family);
    for (const Subnet& range : outermost(of_family(named, family))) {
      append(found.ranges, subtract(range, taken));
      const auto clash =
          std::ranges::find_if(taken, [&](const Subnet& other) { return other.overlaps(range); });
      if (clash == taken.end()) continue;
      found.problem = fmt::format(
          "the Service range {} overlaps {}, which the pod network or this host uses, so the host does not reach ClusterIPs in both",
          range, *clash);
    }
  }
  if (found.ranges.empty() && found.problem.empty())
    found.problem = "no Service range of the pods' families is known; give one with --k8s-service-cidrs";
  return found;
}

}  // namespace ovenbird::network
