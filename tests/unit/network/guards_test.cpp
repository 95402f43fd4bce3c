#include <gmock/gmock.h>

#include "network/acls.hpp"
#include "network/topology.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

NetworkPolicy policy(const std::string& spec) {
  return parse_view<NetworkPolicy>(R"({"spec":)" + spec + R"(,"metadata":{"namespace":"shop","name":"p"}})");
}

RemotePod remote(const std::string& name, const std::string& address) {
  return {{"shop", name}, {}, {IpAddress::from(address)}};
}

TEST(PolicyView, FillsInPolicyTypesAsTheApiServerWould) {
  EXPECT_TRUE(policy("{}").ingress && !policy("{}").egress);
  EXPECT_TRUE(policy(R"({"egress":[{}]})").ingress && policy(R"({"egress":[{}]})").egress);
  EXPECT_FALSE(policy(R"({"policyTypes":["Egress"],"ingress":[{}]})").ingress);
}

TEST(PolicyView, APeerThatCannotBeReadAdmitsNobody) {
  for (const char* peer : {"{}", R"({"ipBlock":{"cidr":"10.0.0.0/8","except":["010.1.0.0/16"]}})"}) {
    const PolicyRule rule = policy(fmt::format(R"({{"ingress":[{{"from":[{}]}}]}})", peer)).ingress->front();
    EXPECT_FALSE(rule.peers.any);
    EXPECT_TRUE(rule.peers.pods.empty() && rule.peers.blocks.empty());
  }
}

TEST(PolicyView, WhatCannotBeReadIsolatesMoreAndAllowsLess) {
  const NetworkPolicy odd_rule = policy(
      R"({"egress":[{"ports":[{"protocol":"QUIC"}]}],"ingress":[{"ports":[{"port":1}]},{"ports":7}]})");
  EXPECT_THAT(*odd_rule.egress, IsEmpty());
  ASSERT_EQ(odd_rule.ingress->size(), 1);
  EXPECT_FALSE(odd_rule.ingress->front().any_port);
  EXPECT_THAT(odd_rule.problem, HasSubstr("cannot be read"));
  for (const char* part : {R"("podSelector":{"matchExpressions":[{"key":"a","operator":"Like"}]})",
                           R"("policyTypes":["Ingress",1])"}) {
    const NetworkPolicy odd = policy(fmt::format(R"({{{},"ingress":[{{}}]}})", part));
    EXPECT_TRUE(odd.pods.matches({}));
    EXPECT_TRUE(odd.ingress && odd.ingress->empty() && odd.egress && odd.egress->empty()) << part;
  }
}

EgressIp egress_ip(const std::string& name, const std::string& spec) {
  return parse_view<EgressIp>(fmt::format(R"({{"metadata":{{"name":"{}"}},"spec":{{{}}}}})", name, spec));
}

TEST(EgressIpView, AMistypedAddressCountsForTheFamilyThatItLooksLike) {
  const auto families = [](const char* list) {
    const PerFamily<bool> listed = egress_ip("e", fmt::format(R"("egressIPs":{})", list)).families;
    return std::string(listed.v4 ? "4" : "") + (listed.v6 ? "6" : "");
  };
  EXPECT_EQ(families("[]"), "");
  EXPECT_EQ(families(R"(["192.0.2.300","tbd"])"), "4");
  EXPECT_EQ(families(R"(["2001:db8::1/64"])"), "6");
  EXPECT_EQ(families(R"(["tbd"])"), "46");
  EXPECT_EQ(families("[1]"), "46");
}

TEST(Identity, RowsThatDifferOnlyInPriorityAreTwo) {
  ovsdb::Rows rows("owner");
  PortGroup group(rows, "policy", "p");
  for (const AclPriority priority : {kIsolatePriority, kZonePriority})
    group.drop(Direction::ingress, priority, "ip");
  for (const RoutingPriority priority : {kEgressPriority, kToHostPriority})
    add_routing_policy(rows, anchors().cluster_router, priority, "ip4", "allow");
  EXPECT_NO_THROW(without_clashes(rows));
}

TEST(PolicyView, SpellingsOfOnePeerAreEqual) {
  const auto peers = [](const char* text) {
    return policy(fmt::format(R"({{"ingress":[{{"from":[{}]}}]}})", text)).ingress->front().peers.pods;
  };
  EXPECT_TRUE(peers(R"({"podSelector":{"matchLabels":{"a":"b"}}})") ==
              peers(R"({"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"shop"}},
                        "podSelector":{"matchExpressions":[{"key":"a","operator":"In","values":["b","b"]}]}})"));
}

TEST(RemotePodView, TakesItsAnnotationOnlyUntilItHasAStatus) {
  const std::string metadata = R"("metadata":{"annotations":{"k8s.ovn.org/pod-networks":
      "{\"default\":{\"ip_addresses\":[\"10.244.3.9/24\"],\"mac_address\":\"0a:58:0a:f4:03:09\"}}"}})";
  EXPECT_THAT(parse_view<RemotePod>("{" + metadata + "}").addresses,
              ElementsAre(IpAddress::from("10.244.3.9")));
  EXPECT_THAT(
      parse_view<RemotePod>("{" + metadata + R"(,"status":{"podIPs":[{"ip":"10.244.3.4"}]}})").addresses,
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
        ovsdb::RowId::of("Peers/" + query.str(), nb::kAddressSet, address_set(query.set_stem(), Family::v4))
            .uuid,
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

TEST_F(Guarded, APodIsUndecidedUntilItsNamespaceIsKnown) {
  const kube::Key web{"shop", "web"};
  EXPECT_EQ(guards.undecided(web), "");
  guards.namespaces.erase({.name = "shop"});
  EXPECT_THAT(guards.undecided(web), HasSubstr("no namespace shop"));
}

TEST_F(Guarded, EachFamilyGoesWithTheFirstEgressIpThatListsIt) {
  const auto dropped = [&](const char* name) {
    live.zone.compile();
    std::string families;
    live.northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
      const auto& [owner, row] = *live.northbound.find(uuid);
      if (owner.str() == egress_owner(name) && &row.table() == &nb::kPolicy && row["action"].text() == "drop")
        families += row["match"].text().contains("ip4.src") ? "4" : "6";
    });
    return families;
  };
  guards.egress_ips.put(egress_ip("a", R"("egressIPs":["192.0.2.100"])"));
  EXPECT_EQ(dropped("a"), "4");
  guards.egress_ips.put(egress_ip("b", R"("egressIPs":["2001:db8::100"])"));
  guards.egress_ips.put(egress_ip("c", R"("egressIPs":["192.0.2.101","2001:db8::101"])"));
  EXPECT_EQ(dropped("b"), "6");
  EXPECT_EQ(dropped("c"), "");
  EXPECT_THAT(guards.owners_guarding({"shop", "web"}), ::testing::IsSupersetOf({"EgressIP/a", "EgressIP/b"}));
}

}  // namespace
}  // namespace ovenbird::network
