#include "inspect/nearest_rule.hpp"

#include <gmock/gmock.h>

namespace ovenbird::inspect {
namespace {

using testing::EndsWith;
using testing::StartsWith;

Document pod(const char* name_space, const char* app) {
  return parse_document(
      fmt::format(R"({{"metadata": {{"namespace": "{0}", "name": "{1}-1", "labels": {{"app": "{1}"}}}}}})",
                  name_space, app));
}

// For a connection from the pod api to the pod shop/db on TCP port 5432.
std::string nearest(const std::string& rules, const char* client_namespace = "shop",
                    const char* selected = "db", const char* type = "Ingress") {
  const Document policy = parse_document(fmt::format(
      R"({{"metadata": {{"namespace": "shop", "name": "p"}},
           "spec": {{"podSelector": {{"matchLabels": {{"app": "{}"}}}}, "policyTypes": ["{}"], "ingress": [{}]}}}})",
      selected, type, rules));
  const Packet packet{"tcp", {IpAddress::from("10.244.0.3")}, {IpAddress::from("10.244.1.3"), 5432}};
  return nearest_rule({policy}, {true, packet, pod("shop", "db"), pod(client_namespace, "api")});
}

std::string from(const char* app, int port = 5432) {
  return fmt::format(
      R"({{"from": [{{"podSelector": {{"matchLabels": {{"app": "{}"}}}}}}], "ports": [{{"port": {}}}]}})",
      app, port);
}

TEST(NearestRule, IsTheOneWithTheSmallestMistake) {
  EXPECT_EQ(
      nearest(from("web") + "," + from("api", 80) + "," + from("apii")),
      "The nearest rule is ingress[2] of shop/p: it allows pods with app=apii, and the pod api-1 has app=api.");
  EXPECT_THAT(nearest(from("web") + "," + from("api", 80)),
              EndsWith("ingress[1] of shop/p: it allows tcp/80, and this is tcp/5432."));
}

TEST(NearestRule, KnowsTheUsualMistakes) {
  EXPECT_THAT(nearest(from("api"), "bank"),
              EndsWith("without a namespaceSelector it allows only pods of shop, and api-1 is in bank."));
  EXPECT_THAT(nearest(from("api"), "shop", "dv"),
              EndsWith("its policy is for pods with app=dv, and the pod db-1 has app=db."));
  EXPECT_THAT(nearest(from("api"), "shop", "db", "Egress"),
              EndsWith("its policy's policyTypes lack Ingress."));
  EXPECT_THAT(nearest(R"({"from": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.244.0.0/16"]}}]})"),
              EndsWith("it excepts 10.244.0.0/16, which has 10.244.0.3."));
  EXPECT_THAT(nearest(from("api")), StartsWith("The rule ingress[0] of shop/p matches, but"));
}

TEST(NearestRule, IsNoneWhereNoRuleIsMeantForThePod) {
  EXPECT_EQ(nearest(""), "");
  EXPECT_EQ(nearest(from("api"), "shop", "cache"), "");
}

}  // namespace
}  // namespace ovenbird::inspect
