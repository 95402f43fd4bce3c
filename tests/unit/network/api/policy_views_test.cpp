#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(PolicyView, FillsInPolicyTypesAsTheApiServerWould) {
  EXPECT_TRUE(test_policy("{}").ingress && !test_policy("{}").egress);
  EXPECT_TRUE(test_policy(R"({"egress":[{}]})").ingress && test_policy(R"({"egress":[{}]})").egress);
  EXPECT_FALSE(test_policy(R"({"policyTypes":["Egress"],"ingress":[{}]})").ingress);
}

TEST(PolicyView, APeerThatCannotBeReadAdmitsNobody) {
  for (const char* peer : {"{}", R"({"ipBlock":{"cidr":"10.0.0.0/8","except":["010.1.0.0/16"]}})"}) {
    const PolicyRule rule =
        test_policy(fmt::format(R"({{"ingress":[{{"from":[{}]}}]}})", peer)).ingress->front();
    EXPECT_FALSE(rule.peers.any);
    EXPECT_TRUE(rule.peers.pods.empty() && rule.peers.blocks.empty());
  }
}

TEST(PolicyView, WhatCannotBeReadIsolatesMoreAndAllowsLess) {
  const NetworkPolicy odd_rule = test_policy(
      R"({"egress":[{"ports":[{"protocol":"QUIC"}]}],"ingress":[{"ports":[{"port":1}]},{"ports":7}]})");
  EXPECT_THAT(*odd_rule.egress, IsEmpty());
  ASSERT_EQ(odd_rule.ingress->size(), 1);
  EXPECT_FALSE(odd_rule.ingress->front().ports.any);
  EXPECT_THAT(odd_rule.problem, HasSubstr("cannot be read"));
  for (const char* part : {R"("podSelector":{"matchExpressions":[{"key":"a","operator":"Like"}]})",
                           R"("policyTypes":["Ingress",1])"}) {
    const NetworkPolicy odd = test_policy(fmt::format(R"({{{},"ingress":[{{}}]}})", part));
    EXPECT_TRUE(odd.pods.matches({}));
    EXPECT_TRUE(odd.ingress && odd.ingress->empty() && odd.egress && odd.egress->empty()) << part;
  }
}

// The API server does not look for these in a MultiNetworkPolicy.
TEST(PolicyView, TextThatNoLabelOrPortCouldHaveReachesNeitherOvnNorAUrl) {
  for (const char* rule :
       {R"({"to":[{"podSelector":{"matchLabels":{"a":"\u0000"}}}]})", R"({"ports":[{"port":"a\u0000"}]})"})
    EXPECT_THAT(*test_policy(fmt::format(R"({{"egress":[{}]}})", rule)).egress, IsEmpty()) << rule;
  const NetworkPolicy odd = test_policy(
      R"({"ingress":[{"from":[{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"a/b"}}}]}]})");
  const PodSelection& peers = odd.ingress->front().peers.pods.at(0);
  EXPECT_TRUE(peers.name_space.empty());
  EXPECT_FALSE(peers.namespaces.matches({{"kubernetes.io/metadata.name", "a"}}));
}

TEST(EgressIpView, AMistypedAddressCountsForTheFamilyThatItLooksLike) {
  const auto families = [](const char* list) {
    const PerFamily<bool> listed = test_egress_ip("e", fmt::format(R"("egressIPs":{})", list)).families;
    return std::string(listed.v4 ? "4" : "") + (listed.v6 ? "6" : "");
  };
  EXPECT_EQ(families("[]"), "");
  EXPECT_EQ(families(R"(["192.0.2.300","tbd"])"), "4");
  EXPECT_EQ(families(R"(["2001:db8::1/64"])"), "6");
  EXPECT_EQ(families(R"(["tbd"])"), "46");
  EXPECT_EQ(families("[1]"), "46");
}

TEST(PolicyView, SpellingsOfOnePeerAreEqual) {
  const auto peers = [](const char* text) {
    return test_policy(fmt::format(R"({{"ingress":[{{"from":[{}]}}]}})", text)).ingress->front().peers.pods;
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

}  // namespace
}  // namespace ovenbird::network
