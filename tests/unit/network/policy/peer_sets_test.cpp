#include <gmock/gmock.h>

#include "network/topology/topology.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using ::testing::ElementsAre;

using ::testing::IsEmpty;

RemotePod remote(const std::string& name, const std::string& address) {
  return {{"shop", name}, {}, {IpAddress::from(address)}};
}

class PeerSetsTest : public ::testing::Test {
 protected:
  PeerSetsTest() {
    live.put(test_pod("web"));
    live.put(Namespace{{.name = "shop"}});
    live.put(test_policy(R"({"ingress":[{"from":[{"podSelector":{}}]}]})"));
    live.sync();
  }

  std::vector<std::string> peers() {
    live.zone.compile();
    const PeerQuery query{{.name_space = "shop"}};
    std::vector<std::string> found;
    live.northbound.members_of(
        ovsdb::RowId::of("Peers/" + query.str(), nb::kAddressSet, address_set(query.set_stem(), Family::v4))
            .uuid,
        [&](const ovsdb::Member& member) { found.push_back(std::get<Symbol>(member.child).str()); });
    return found;
  }

  TestZone live{test_config()};
};

TEST_F(PeerSetsTest, AnotherPodChangesOneMemberOfALargeSet) {
  for (int i = 0; i < 200; ++i) live.put(remote(std::to_string(i), fmt::format("10.244.3.{}", i)));
  ASSERT_EQ(peers().size(), 201);
  live.dirty = {};
  live.put(remote("late", "10.244.4.3"));
  live.zone.compile();
  EXPECT_THAT(live.dirty.rows, IsEmpty());
  EXPECT_EQ(live.dirty.members.size(), 1);
}

TEST_F(PeerSetsTest, AnAddressStaysWhileAnyPodClaimsIt) {
  live.put(remote("old", "10.244.3.3"));
  live.put(remote("heir", "10.244.3.3"));
  live.zone.compile();
  live.store<RemotePod>().erase({"shop", "heir"});
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3", "10.244.3.3"));
  live.store<RemotePod>().erase({"shop", "old"});
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3"));
}

TEST_F(PeerSetsTest, AnAnnotationCountsOnlyForAnAddressThatItsNodeCouldGive) {
  const auto annotate = [&](const std::string& node, const std::string& address) {
    live.put(RemotePod{{"shop", node + address}, {}, {IpAddress::from(address)}, true, node});
  };
  for (const char* address : {"203.0.113.1", "10.244.2.9", "10.244.3.2", "10.244.3.4", "10.244.3.5"})
    annotate("there", address);
  annotate("nowhere", "10.244.3.6");
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3"));
  live.put(test_node("there", 3));
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3", "10.244.3.4", "10.244.3.5"));
  live.put(RemotePod{{"bank", "owner"}, {}, {IpAddress::from("10.244.3.5")}, false, "there"});
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3", "10.244.3.4"));
}

}  // namespace
}  // namespace ovenbird::network
