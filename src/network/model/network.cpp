#include "network/model/network.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "network/model/matches.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {

ClusterSubnet ClusterSubnet::from(std::string_view text) {
  const bool has_length = std::ranges::count(text, '/') == 2;
  const auto range = Subnet::parse(has_length ? text.substr(0, text.rfind('/')) : text);
  if (!range)
    fail("{} is not a range with the length of a node's part, such as 10.244.0.0/16/24", quote(text));
  const int longest = address_bits(range->family()) - 3;
  const auto length = has_length ? parse_integer(text.substr(text.rfind('/') + 1), 0, 128)
                                 : by_family<std::int64_t>(range->family(), 24, 64);
  if (!length || *length < range->length || *length > longest) {
    fail("in {} the length of a node's part must be from {} to {}, as in {}/{}", quote(text), range->length,
         longest, *range, std::min(range->length + 8, longest));
  }
  return {*range, static_cast<int>(*length)};
}

std::string row_name(std::string_view network, std::string_view name) {
  if (network == kDefaultNetwork) return std::string(name);
  // These two would end an address set's name in a match.
  std::string prefix(network);
  std::ranges::replace_if(prefix, [](char letter) { return letter == '-' || letter == '/'; }, '.');
  return fmt::format("{}_{}", prefix, name);
}

Network::Network(std::vector<ClusterSubnet> subnets, std::string name, int id)
    : name(std::move(name)),
      id(id),
      subnets(std::move(subnets)),
      owner(this->name == kDefaultNetwork ? "zone" : "Network/" + this->name) {
  const auto row = [this](const ovsdb::Table& table, const char* base) {
    return ovsdb::RowId::of(owner, table, row_name(base));
  };
  node_switch = row(nb::kSwitch, kNodeSwitch);
  transit_switch = row(nb::kSwitch, kTransitSwitch);
  cluster_router = row(nb::kRouter, kClusterRouter);
  switch_load_balancers = row(nb::kLoadBalancerGroup, kSwitchLoadBalancers);
  router_load_balancers = row(nb::kLoadBalancerGroup, kRouterLoadBalancers);
  for (const Family family : kFamilies)
    node_addresses[family] = ovsdb::RowId::of(owner, nb::kAddressSet, node_set_name(family));
}

std::string Network::node_set_name(Family family) const { return row_name("nodes_") + ovn_ip(family); }
std::string Network::outside_set_name(Family family) const { return row_name("outside_") + ovn_ip(family); }

std::vector<Subnet> Network::ranges(Family family) const {
  return transformed(of_family(subnets, family), &ClusterSubnet::range);
}

}  // namespace ovenbird::network
