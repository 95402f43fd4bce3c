#include <gmock/gmock.h>

#include <random>

#include "network/api/multi_network_policy.hpp"
#include "network/secondary/secondary_link.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Pod pod_asking(const std::string& name, const std::string& networks, const std::string& app = "web") {
  Pod pod = test_pod(name);
  pod.interfaces = parse_interface_requests(networks, "shop");
  pod.traits.labels = {{"app", app}};
  return pod;
}

// The network is named after its topology, and `number` is the pod's on it.
PodInterface granted(const std::string& node, const Pod& pod, std::size_t at, int number) {
  PodInterface interface = PodInterface::wanted(node, pod, pod.interfaces.at(at));
  const NetworkTopology topology = parse_topology(interface.request.definition.name);
  const Subnet address = Subnet::from(
      fmt::format("10.90.{}.{}/24", topology == NetworkTopology::layer3 ? node.size() : 0, number));
  interface.grant = {.network = {.key = interface.request.definition.name + ".key",
                                 .name = interface.request.definition.name,
                                 .topology = topology,
                                 .subnets = {ClusterSubnet::from("10.90.0.0/16/24")},
                                 .id = 1 + static_cast<int>(topology)},
                     .assigned = {Mac::for_address(address.address), {address}},
                     .tunnel_key = topology == NetworkTopology::layer2 ? number : 0};
  interface.network_label = interface.grant->network.key;
  return interface;
}

// What the API server has, for a zone's watches.
struct SecondaryCluster {
  void feed(TestZone& test) const {
    const auto where = [this](const auto& is_wanted) {
      auto some = interfaces;
      std::erase_if(some, [&](const auto& each) { return !is_wanted(each.second); });
      return some;
    };
    list_into(test.store<Pod>(), pods);
    list_into(test.store<RemotePod>(), remote_pods);
    list_into(test.store<PodInterface>(),
              where([](const PodInterface& each) { return each.node == "here"; }));
    for (std::uint64_t before = UINT64_MAX;
         std::exchange(before, test.zone.engine.demand_revision) != test.zone.engine.demand_revision;
         test.zone.compile()) {
      for (const auto& watch : test.zone.engine.demanded) {
        const auto is_selected = [&](const PodInterface& each) {
          return watch->spec.label_selector.ends_with("=" + each.network_label.str());
        };
        if (auto* store = dynamic_cast<kube::Store<PodInterface>*>(watch->spec.sink))
          list_into(*store, where(is_selected));
        if (auto* store = dynamic_cast<kube::Store<MultiNetworkPolicy>*>(watch->spec.sink))
          list_into(*store, policies);
        if (auto* store = dynamic_cast<kube::Store<DefinedNetwork>*>(watch->spec.sink))
          list_into(*store, definitions);
      }
    }
  }

  std::unique_ptr<TestZone> start() const {
    auto test = std::make_unique<TestZone>(test_config());
    test->put(test_node("there", 3));
    test->put(Namespace{.key = {.name = "shop"}});
    test->sync();
    feed(*test);
    return test;
  }

  void add(const PodInterface& interface) { interfaces[interface.key] = interface; }

  std::map<kube::Key, Pod> pods;
  std::map<kube::Key, RemotePod> remote_pods;
  std::map<kube::Key, PodInterface> interfaces;
  std::map<kube::Key, MultiNetworkPolicy> policies;
  std::map<kube::Key, DefinedNetwork> definitions;
};

std::vector<std::string> methods_of(const TestZone& test) {
  return transformed(test.writes, [](const auto& each) { return each.second.method; });
}

TEST(SecondaryNetworks, ANodeWithoutSuchPodsWatchesAndBuildsNothing) {
  SecondaryCluster cluster;
  const auto plain = cluster.start();
  cluster.add(granted("there", pod_asking("far", "layer2"), 0, 5));
  const auto test = cluster.start();
  EXPECT_THAT(test->zone.engine.demanded, IsEmpty());
  EXPECT_EQ(test->northbound, plain->northbound);
}

TEST(SecondaryNetworks, APodInterfaceLastsAsLongAsTheSandbox) {
  SecondaryCluster cluster;
  const Pod pod = cluster.pods[{"shop", "web"}] = pod_asking("web", "layer2");
  const auto test = cluster.start();
  EXPECT_THAT(methods_of(*test), ElementsAre("POST"));
  const PodInterface interface = granted("here", pod, 0, 5);
  cluster.add(interface);
  cluster.feed(*test);
  test->start_sandbox(pod.key, "ovb-1");

  cluster.pods[pod.key] = pod_asking("web", "layer3");
  cluster.feed(*test);
  EXPECT_THAT(methods_of(*test), IsEmpty()) << "an edit of a running pod";
  cluster.pods.clear();
  cluster.feed(*test);
  EXPECT_THAT(methods_of(*test), IsEmpty()) << "a deletion by force";
  EXPECT_EQ(test->rows_of(kInterfaceOwner.name(interface.key), nb::kSwitchPort).size(), 1);

  test->stop_sandbox(pod.key);
  test->zone.compile();
  EXPECT_THAT(methods_of(*test), ElementsAre("DELETE"));
  EXPECT_THAT(test->rows_of(kInterfaceOwner.name(interface.key), nb::kSwitchPort), IsEmpty());
}

TEST(SecondaryNetworks, NothingIsPrunedUntilTheirWatchesAreListed) {
  TestZone test(test_config());
  const Pod pod = pod_asking("web", "layer2");
  test.put(pod);
  test.put(granted("here", pod, 0, 5));
  test.sync();
  EXPECT_TRUE(test.zone.is_starting());
  SecondaryCluster{.pods = {{pod.key, pod}}}.feed(test);
  EXPECT_FALSE(test.zone.is_starting());
}

TEST(SecondaryNetworks, IncrementalStateEqualsAFullRecompute) {
  std::mt19937 random(1);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  const auto any_network = [&] { return std::array{"layer2", "layer3", "localnet"}.at(pick(3)); };
  SecondaryCluster cluster;
  const auto live = cluster.start();
  std::set<std::string> owners_seen;
  for (int step = 0; step < 200; ++step) {
    const int number = pick(6);
    const bool is_local = number < 3;
    const Pod pod =
        pod_asking(fmt::format("pod{}", number), fmt::format("{},{}", any_network(), any_network()),
                   pick(2) == 0 ? "web" : "db");
    const kube::Key policy{"shop", fmt::format("policy{}", pick(2))};
    switch (pick(8)) {
      case 0:
        std::erase_if(cluster.interfaces, [&](const auto& each) { return each.second.pod == pod.key; });
        break;
      case 1: cluster.pods.erase(pod.key); break;
      case 2: cluster.policies.erase(policy); break;
      case 3: cluster.definitions[{"shop", "alias"}] = {{"shop", "alias"}, any_network()}; break;
      case 4:
        cluster.policies[policy] = {test_policy(R"({"podSelector": {"matchLabels": {"app": "db"}},
                            "ingress": [{"from": [{"podSelector": {"matchLabels": {"app": "web"}}}]}]})",
                                                policy.name),
                                    {{"shop", pick(2) == 0 ? "alias" : any_network()}}};
        break;
      default:
        if (is_local) cluster.pods[pod.key] = pod;
        if (!is_local) cluster.remote_pods[pod.key] = {.key = pod.key, .traits = pod.traits, .node = "there"};
        for (const int at : {0, 1})
          cluster.add(granted(is_local ? "here" : "there", pod, at, 10 + 2 * number + at));
    }
    cluster.feed(*live);
    const auto fresh = cluster.start();
    // Which free address a pod has on the default network depends on the history.
    for (const auto& [attachment, allocation] : live->zone.allocations.peek())
      fresh->zone.allocations.set(attachment, allocation);
    fresh->zone.compile();
    ASSERT_TRUE(live->northbound == fresh->northbound) << "step " << step;
    ASSERT_EQ(live->writes, fresh->writes) << "step " << step;
    live->northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
      const std::string owner = live->northbound.find(uuid)->owner.str();
      owners_seen.insert(owner.substr(0, owner.find('/')));
    });
  }
  EXPECT_THAT(owners_seen, testing::IsSupersetOf(
                               {"Network", "NetworkPeer", "PodInterface", "MultiNetworkPolicies", "Peers"}));
}

TEST(SecondaryLink, LeavesTheClustersRangesToThePrimaryInterface) {
  const NodeConfig config = test_config();
  const LocalNode node{.config = &config, .service_ranges = config.plan.service_subnets};
  PodInterface interface = granted("here", pod_asking("web", "neutron"), 0, 5);
  const IpAddress gateway = IpAddress::from("10.96.0.1");
  interface.grant->assigned.addresses = {Subnet::from("10.96.0.5/24")};
  interface.grant->gateways = {gateway};
  for (const char* destination : {"10.244.7.0/24", "10.0.0.0/8", "0.0.0.0/0"})
    interface.grant->routes.push_back({Subnet::from(destination), gateway});
  const host::PodLink link = secondary_link(node, interface, "ovb-1");
  const auto destinations = [](const auto& routes) {
    return join(transformed(routes, &host::PodLink::Path::destination), " ");
  };
  EXPECT_EQ(link.unrouted, link.addresses);
  EXPECT_EQ(destinations(link.routes), "10.0.0.0/8");
  EXPECT_EQ(destinations(link.source_routes), "10.96.0.0/24 10.244.7.0/24 10.0.0.0/8 0.0.0.0/0");
}

}  // namespace
}  // namespace ovenbird::network
