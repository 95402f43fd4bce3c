#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

class TopologyTest : public testing::Test, protected TestZone {
 protected:
  TopologyTest() : TestZone(test_config()) {}

  bool has_peer(const std::string& name) {
    zone.compile();
    const bool has_port = row("Node/" + name, nb::kSwitchPort, "tstor-" + name) != nullptr;
    EXPECT_EQ(has_port, row("Node/" + name, sb::kChassis, name + "-chassis") != nullptr);
    return has_port;
  }
};

TEST_F(TopologyTest, PodsKeepTheirNetworkWhileTheNodeIsDeleted) {
  put(test_pod("web"));
  sync();
  const ovsdb::Desired before = northbound;
  store<Node>().erase({.name = "here"});
  zone.compile();
  EXPECT_TRUE(northbound == before);
}

TEST_F(TopologyTest, APeerThatClashesOrIsMalformedIsSkippedAlone) {
  sync();
  Node malformed = test_node("malformed", 4);
  malformed.problem = "unreadable";
  Node overlapping = test_node("overlapping", 5);
  overlapping.allocation.subnets[0] = Subnet::from("10.244.0.0/22");
  for (const Node& node : {test_node("good", 3), test_node("twin", 2), malformed, overlapping}) put(node);
  EXPECT_TRUE(has_peer("good"));
  for (const char* name : {"twin", "malformed", "overlapping"}) EXPECT_FALSE(has_peer(name)) << name;
  store<Node>().erase({.name = "good"});
  EXPECT_FALSE(has_peer("good"));
}

// Databases in use hold these UUIDs. If they changed, an upgrade would replace every row.
TEST_F(TopologyTest, RowsKeepTheirUuidsAcrossReleases) {
  EXPECT_EQ(ovsdb::RowId::of("zone", nb::kRouter, "ovn_cluster_router").uuid.str(),
            "c3a11bfe-fd52-80b1-bd00-8d8daa2cc2cc");
  sync();
  EXPECT_NE(row("zone", nb::kRouter, "ovn_cluster_router"), nullptr);
}

TEST(Network, TwoWithTheSameSubnetsShareNoRowNameOrTunnelKey) {
  std::set<std::string> seen;
  for (const auto& [name, id] : {std::pair(kDefaultNetwork, 0), std::pair("tenant-blue", 1)}) {
    NodeConfig config = test_config();
    config.plan.pod_network = Network(config.plan.pod_network.subnets, name, id);
    TestZone test(config);
    test.put(test_pod("web"));
    test.put(test_node("there", 3));
    test.sync();
    ASSERT_NE(test.zone.allocations.peek({{"shop", "web"}, name}), nullptr);
    test.northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
      const ovsdb::Row& row = test.northbound.find(uuid)->row;
      std::vector<std::string> unique = {uuid.str()};
      if (row.table().find("name") && !row["name"].empty())
        unique.push_back(fmt::format("{} {}", row.table().name, row["name"].text()));
      if (&row.table() == &nb::kSwitch && !row["other_config"].empty())
        unique.emplace_back(row["other_config"].text_at("requested-tnl-key"));
      for (const std::string& each : unique) EXPECT_TRUE(seen.insert(each).second) << each;
    });
    test.northbound.visit_members(
        [&](const ovsdb::Member& member) { EXPECT_NE(test.northbound.find(member.parent), nullptr); });
  }
  EXPECT_THAT(seen, testing::Contains("Logical_Switch_Port tenant.blue_shop_web"));
}

}  // namespace
}  // namespace ovenbird::network
