#include "network/model/config.hpp"

#include <algorithm>

#include "base/containers.hpp"
#include "base/error.hpp"

namespace ovenbird::network {
namespace {

struct NamedRange {
  Subnet subnet;
  std::string flag;
  std::string role;  // Set for the ranges that have a default.

  std::string str() const {
    return fmt::format("{} {}", role.empty() ? flag : "the " + role + " subnet", subnet);
  }
};

std::vector<NamedRange> ranges(const AddressPlan& plan) {
  auto all = transformed(plan.pod_network.subnets,
                         [](const auto& each) { return NamedRange{each.range, "--cluster-subnets"}; });
  for (const Subnet& subnet : plan.service_subnets) all.push_back({subnet, "--k8s-service-cidrs"});
  for (const Family family : plan.families()) {
    const int version = by_family(family, 4, 6);
    all.push_back({plan.join[family], fmt::format("--gateway-v{}-join-subnet", version), "join"});
    all.push_back(
        {plan.transit[family], fmt::format("--cluster-manager-v{}-transit-subnet", version), "transit"});
    all.push_back(
        {plan.masquerade[family], fmt::format("--gateway-v{}-masquerade-subnet", version), "masquerade"});
  }
  return all;
}

}  // namespace

std::vector<Family> AddressPlan::families() const {
  std::vector<Family> found;
  for (const ClusterSubnet& subnet : pod_network.subnets) {
    if (!contains(found, subnet.family())) found.push_back(subnet.family());
  }
  return found;
}

bool AddressPlan::is_pod_address(const IpAddress& address) const {
  return std::ranges::any_of(pod_network.subnets,
                             [&](auto& subnet) { return subnet.range.contains(address); });
}

bool AddressPlan::is_node_subnet(const Subnet& subnet) const {
  return subnet == subnet.network() && subnet.size() >= kSmallestNodeSubnet &&
         std::ranges::any_of(pod_network.subnets,
                             [&](const ClusterSubnet& cluster) { return cluster.range.contains(subnet); });
}

int AddressPlan::last_node_id() const {
  std::uint64_t last = kLargestTunnelKey;
  for (const Family family : families())
    last = std::min({last, join[family].size() - 2, transit[family].size() - 2});
  return static_cast<int>(last);
}

void AddressPlan::validate() const {
  if (pod_network.subnets.empty()) fail("--cluster-subnets is empty; give a range such as 10.244.0.0/16/24");
  const std::vector<NamedRange> all = ranges(*this);
  for (auto range = all.begin(); range != all.end(); ++range) {
    const Subnet& subnet = range->subnet;
    if (subnet != subnet.network())
      fail("{} {} has host bits set; did you mean {}?", range->flag, subnet, subnet.network());
    if (subnet.size() < kSmallestNodeSubnet)
      fail("{} {} is too small; it needs 8 addresses or more", range->flag, subnet);
    for (auto other = range + 1; other != all.end(); ++other) {
      if (subnet.overlaps(other->subnet))
        fail("{} overlaps {}; move it with {}", range->str(), other->str(), other->flag);
    }
  }
  for (const Subnet& subnet : service_subnets) {
    if (!has(subnet.family())) {
      fail("--k8s-service-cidrs has {}, but --cluster-subnets has no {} range", subnet,
           family_name(subnet.family()));
    }
  }
}

void AddressPlan::check_secondary(const Subnet& subnet) const {
  std::vector<NamedRange> all = ranges(*this);
  // A layer3 network uses it even in a family that the pods lack.
  all.push_back({transit[subnet.family()], "", "transit"});
  for (const NamedRange& range : all) {
    if (range.subnet.overlaps(subnet))
      fail("its subnet {} overlaps the cluster's own range {}", subnet, range.subnet);
  }
}

void AddressPlan::check_clear_of(const Subnet& network, std::string_view link) const {
  for (const NamedRange& range : ranges(*this)) {
    if (range.subnet.overlaps(network)) {
      fail("{} overlaps {}, the network of {}; move it with {}", range.str(), network.network(), link,
           range.flag);
    }
  }
}

}  // namespace ovenbird::network
