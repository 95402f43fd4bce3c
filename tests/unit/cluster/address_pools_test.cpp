#include "cluster/networks/address_pools.hpp"

#include <gmock/gmock.h>

#include <set>

#include "base/text.hpp"
#include "support/property.hpp"

namespace ovenbird::cluster {
namespace {

network::NetworkConfig pool_config(const std::string& fields, const std::string& name = "blue") {
  network::NetworkConfig config =
      network::NetworkConfig::parse(
          fmt::format(R"({{"type": "ovn-k8s-cni-overlay", "name": "{}", "netAttachDefName": "shop/a", {}}})",
                      name, fields),
          {"shop", "a"})
          .value();
  config.network.key = network_key(config.network, "shop");
  return config;
}

struct Pools {
  // Its addresses, or the reason why it gets none.
  std::string take(const network::NetworkConfig& config, const std::string& node = "n",
                   const char* request = "{}") {
    json::object item = parse_object(request);
    item["name"] = "a";
    const network::PodInterface interface{.key = {.name = std::to_string(++serial)},
                                          .node = node,
                                          .request = network::InterfaceRequest::read(item, "shop")};
    try {
      held.push_back(pools.choose(config, interface, interface.request.ips));
    } catch (const network::InterfaceRefusal& refusal) {
      return refusal.reason;
    }
    pools.count(held.back(), +1);
    return join(held.back().grant.assigned.addresses, " ");
  }

  void release(std::size_t at) {
    pools.count(held.at(at), -1);
    held.erase(held.begin() + static_cast<std::ptrdiff_t>(at));
  }

  AddressPools pools;
  std::vector<Holding> held;
  int serial = 0;
};

TEST(AddressPools, GoRoundAndSkipWhatIsExcluded) {
  const auto config = pool_config(
      R"("topology": "layer2", "subnets": "10.0.0.0/29,fd00::/64", "excludeSubnets": "10.0.0.0/30,fd00::/65")");
  Pools all;
  EXPECT_EQ(all.take(config), "10.0.0.4/29 fd00::8000:0:0:0/64");
  EXPECT_EQ(all.take(config), "10.0.0.5/29 fd00::8000:0:0:1/64");
  all.release(0);
  EXPECT_EQ(all.take(config), "10.0.0.6/29 fd00::8000:0:0:2/64");
  EXPECT_EQ(all.take(config), "10.0.0.4/29 fd00::8000:0:0:3/64");
  EXPECT_EQ(all.take(config), "NoAddressLeft");
}

TEST(AddressPools, FixedAddressesHaveToBeFreeAndForPods) {
  const auto config =
      pool_config(R"("topology": "layer2", "subnets": "10.0.0.0/24", "excludeSubnets": "10.0.0.1/32")");
  Pools all;
  EXPECT_EQ(all.take(config, "n", R"({"ips": ["10.0.0.2"], "mac": "0a:58:0a:00:00:03"})"), "10.0.0.2/24");
  EXPECT_EQ(all.take(config, "n", R"({"ips": ["10.0.0.2/24"]})"), "AddressInUse");
  EXPECT_EQ(all.take(config, "n", R"({"mac": "0a:58:0a:00:00:03"})"), "AddressInUse");
  for (const char* address : {"10.0.0.0", "10.0.0.1", "10.0.0.255", "10.0.1.2", "fd00::2"})
    EXPECT_EQ(all.take(config, "n", fmt::format(R"({{"ips": ["{}"]}})", address).c_str()), "InvalidAddress")
        << address;
  EXPECT_EQ(all.take(config), "10.0.0.3/24");
  EXPECT_NE(all.held[1].grant.assigned.mac, all.held[0].grant.assigned.mac);
}

TEST(AddressPools, NetworksOnOnePhysicalSegmentShareItsAddresses) {
  const std::string local =
      R"("topology": "localnet", "physicalNetworkName": "office", "subnets": "10.0.0.0/24")";
  Pools all;
  EXPECT_EQ(all.take(pool_config(local, "one")), "10.0.0.1/24");
  EXPECT_EQ(all.take(pool_config(local, "two")), "10.0.0.2/24");
  EXPECT_EQ(all.take(pool_config(local + R"(, "vlanID": 7)", "three")), "10.0.0.1/24");
  EXPECT_EQ(all.take(pool_config(local + R"(, "vlanID": 8)", "one")), "NetworkChanged");
}

TEST(AddressPools, NothingIsGivenTwiceAcrossRestarts) {
  const std::array configs = {pool_config(R"("topology": "layer2", "subnets": "10.0.0.0/29")", "flat"),
                              pool_config(R"("topology": "layer2", "subnets": "10.0.0.0/29")", "twin"),
                              pool_config(R"("topology": "layer3", "subnets": "10.0.0.0/28/29")", "routed")};
  EXPECT_TRUE(support::holds([&] {
    Pools all;
    for (int steps = support::below(80); steps > 0; --steps) {
      const int choice = support::below(8);
      if (choice == 0) {
        all.pools = {};
        for (const Holding& each : all.held) all.pools.count(each, +1);
      } else if (choice < 3 && !all.held.empty()) {
        all.release(support::below(static_cast<int>(all.held.size())));
      } else {
        const auto& config = configs.at(support::below(3));
        const auto before = std::ranges::count(all.held, config.network.key,
                                               [](auto& each) { return each.grant.network.key; });
        const bool is_refused = all.take(config, fmt::format("node{}", support::below(3))) == "NoAddressLeft";
        RC_ASSERT(config.network.name == "routed" || is_refused == (before == 6));
      }
      std::set<std::string> seen;
      std::map<std::string, Symbol> holders;
      for (const Holding& each : all.held) {
        const network::InterfaceGrant& grant = each.grant;
        const Subnet& address = grant.assigned.addresses.at(0);
        const std::string network = grant.network.key.str();
        const auto belongs_to = [&](const std::string& what, const Symbol& holder) {
          return holders.try_emplace(what, holder).first->second == holder;
        };
        RC_ASSERT(seen.insert(network + address.str()).second &&
                  seen.insert(network + grant.assigned.mac.str()).second);
        RC_ASSERT(belongs_to(std::to_string(grant.network.id), network) &&
                  belongs_to(network, std::to_string(grant.network.id)));
        const bool is_its_own = grant.tunnel_key != 0
                                    ? seen.insert(fmt::format("{} {}", network, grant.tunnel_key)).second
                                    : belongs_to(address.network().str(), each.node);
        RC_ASSERT(is_its_own);
      }
    }
  }));
}

}  // namespace
}  // namespace ovenbird::cluster
