#include <gmock/gmock.h>

#include <random>

#include "network/matches.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <class View>
View parse(const std::string& text) {
  View view;
  kube::Head head;
  JsonParser().parse(text, [&](JsonValue object) { view = View::read(object, head); });
  view.key = head.key;
  return view;
}

NetworkPolicy policy(const std::string& spec) {
  return parse<NetworkPolicy>(R"({"spec":)" + spec + R"(,"metadata":{"namespace":"shop","name":"p"}})");
}

RemotePod remote(const std::string& name, const std::string& address) {
  return {{"shop", name}, {}, {IpAddress::from(address)}};
}

TEST(Subtract, CoversExactlyWhatIsInTheRangeAndInNoHole) {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const Subnet range = Subnet::from(round % 2 == 0 ? "192.0.2.0/24" : "2001:db8::/120");
    std::vector<Subnet> holes(random() % 6);
    for (Subnet& hole : holes)
      hole = Subnet{range.at(random() % 256).address, static_cast<std::uint8_t>(range.length + random() % 9)}
                 .network();
    const std::vector<Subnet> parts = subtract(range, holes);
    for (int offset = -1; offset <= 256; ++offset) {
      const IpAddress address = offset < 0 ? IpAddress(range.family()) : range.address.plus(offset);
      ASSERT_EQ(any_contains(parts, address), range.contains(address) && !any_contains(holes, address));
    }
  }
}

TEST(PolicyView, FillsInPolicyTypesAsTheApiServerWould) {
  EXPECT_TRUE(policy("{}").ingress && !policy("{}").egress);
  EXPECT_TRUE(policy(R"({"egress":[{}]})").ingress && policy(R"({"egress":[{}]})").egress);
  EXPECT_FALSE(policy(R"({"policyTypes":["Egress"],"ingress":[{}]})").ingress);
}

TEST(PolicyView, APeerThatCannotBeReadAdmitsNobody) {
  for (const char* peer : {"{}", R"({"ipBlock":{"cidr":"10.0.0.0/8","except":["010.1.0.0/16"]}})"}) {
    const PolicyRule rule = policy(fmt::format(R"({{"ingress":[{{"from":[{}]}}]}})", peer)).ingress->front();
    EXPECT_FALSE(rule.any_peer);
    EXPECT_TRUE(rule.pods.empty() && rule.blocks.empty());
  }
}

TEST(PolicyView, SpellingsOfOnePeerAreEqual) {
  const auto peers = [](const char* text) {
    return policy(fmt::format(R"({{"ingress":[{{"from":[{}]}}]}})", text)).ingress->front().pods;
  };
  EXPECT_TRUE(peers(R"({"podSelector":{"matchLabels":{"a":"b"}}})") ==
              peers(R"({"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"shop"}},
                        "podSelector":{"matchExpressions":[{"key":"a","operator":"In","values":["b","b"]}]}})"));
}

TEST(RemotePodView, TakesItsAnnotationOnlyUntilItHasAStatus) {
  const std::string metadata = R"("metadata":{"annotations":{"k8s.ovn.org/pod-networks":
      "{\"default\":{\"ip_addresses\":[\"10.244.3.9/24\"],\"mac_address\":\"0a:58:0a:f4:03:09\"}}"}})";
  EXPECT_THAT(parse<RemotePod>("{" + metadata + "}").addresses, ElementsAre(IpAddress::from("10.244.3.9")));
  EXPECT_THAT(parse<RemotePod>("{" + metadata + R"(,"status":{"podIPs":[{"ip":"10.244.3.4"}]}})").addresses,
              ElementsAre(IpAddress::from("10.244.3.4")));
}

class Guarded : public ::testing::Test {
 protected:
  Guarded() {
    live.zone.pods.put(test_pod("web"));
    guards.namespaces.put({{.name = "shop"}});
    guards.policies.put(policy(R"({"ingress":[{"from":[{"podSelector":{}}]}]})"));
    live.sync();
  }

  std::vector<std::string> peers() {
    live.zone.compile();
    const PeerQuery query{{.name_space = "shop"}};
    std::vector<std::string> found;
    live.northbound.members_of(
        ovsdb::RowId::of("Peers/" + query.str(), nb::kAddressSet, query.address_set(Family::v4)).uuid,
        [&](const ovsdb::Member& member) { found.push_back(std::get<Symbol>(member.child).str()); });
    return found;
  }

  TestZone live{test_config()};
  Guards& guards = live.zone.guards();
};

TEST_F(Guarded, AnotherPodChangesOneMemberOfALargeSet) {
  for (int i = 0; i < 200; ++i)
    guards.remote_pods.put(remote(std::to_string(i), fmt::format("10.244.3.{}", i)));
  ASSERT_EQ(peers().size(), 201);
  live.dirty = {};
  guards.remote_pods.put(remote("late", "10.244.4.3"));
  live.zone.compile();
  EXPECT_THAT(live.dirty.rows, IsEmpty());
  EXPECT_EQ(live.dirty.members.size(), 1);
}

TEST_F(Guarded, AnAddressStaysWhileAnyPodClaimsIt) {
  guards.remote_pods.put(remote("old", "10.244.3.3"));
  guards.remote_pods.put(remote("heir", "10.244.3.3"));
  live.zone.compile();
  guards.remote_pods.erase({"shop", "heir"});
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3", "10.244.3.3"));
  guards.remote_pods.erase({"shop", "old"});
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3"));
}

TEST_F(Guarded, AnAnnotationCountsOnlyForAnAddressThatItsNodeCouldGive) {
  const auto annotate = [&](const std::string& node, const std::string& address) {
    guards.remote_pods.put({{"shop", node + address}, {}, {IpAddress::from(address)}, true, node});
  };
  for (const char* address : {"203.0.113.1", "10.244.2.9", "10.244.3.2", "10.244.3.4", "10.244.3.5"})
    annotate("there", address);
  annotate("nowhere", "10.244.3.6");
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3"));
  live.zone.nodes.put(test_node("there", 3));
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3", "10.244.3.4", "10.244.3.5"));
  guards.remote_pods.put({{"bank", "owner"}, {}, {IpAddress::from("10.244.3.5")}, false, "there"});
  EXPECT_THAT(peers(), ElementsAre("10.244.2.3", "10.244.3.4"));
}

TEST_F(Guarded, APodIsUndecidedUntilItsNamespaceAndEgressIpsAreKnown) {
  const kube::Key web{"shop", "web"};
  EXPECT_EQ(guards.undecided(web), "");
  guards.egress_ips.put({.key = {.name = "new"}});
  EXPECT_THAT(guards.undecided(web), HasSubstr("EgressIP new"));
  guards.egress_ips.put({.key = {.name = "new"}, .enforced = false});
  EXPECT_EQ(guards.undecided(web), "");
  guards.namespaces.erase({.name = "shop"});
  EXPECT_THAT(guards.undecided(web), HasSubstr("no namespace shop"));
}

}  // namespace
}  // namespace ovenbird::network
