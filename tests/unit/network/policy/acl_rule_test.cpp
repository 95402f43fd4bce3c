#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

class AclRuleTest : public testing::Test {
 protected:
  void add(const std::string& spec) {
    const NetworkPolicy policy = test_policy(spec, std::to_string(rules.size()));
    lower(LocalPolicy::of(policy, local), rules);
  }

  bool allows(Direction direction, const SelectedPod* peer, std::optional<Protocol> protocol,
              std::uint16_t port, const char* address = "10.244.3.3") {
    const AclRule* rule = verdict(
        rules, {direction, local.data(), IpAddress::from(address), peer, peer == nullptr, protocol, port});
    return rule == nullptr || rule->action == Action::allow;
  }

  const kube::Key db_key{"shop", "db"}, web_key{"shop", "web"};
  const PodTraits db_traits{{{"app", "db"}}, {{"main", Protocol::tcp, 5432}}};
  const PodTraits web_traits{{{"app", "web"}}, {{"main", Protocol::tcp, 8080}}};
  const std::vector<SelectedPod> local = {
      {&db_key, nullptr, &db_traits, {IpAddress::from("10.244.2.3")}, true}};
  const SelectedPod web{&web_key, nullptr, &web_traits, {IpAddress::from("10.244.3.3")}};
  std::vector<AclRule> rules;
};

TEST_F(AclRuleTest, PoliciesIsolateOneDirectionAndTheirAllowsAddUp) {
  using enum Direction;
  EXPECT_TRUE(allows(ingress, &web, Protocol::tcp, 5432));
  add("{}");
  EXPECT_FALSE(allows(ingress, &web, Protocol::tcp, 5432));
  EXPECT_TRUE(allows(egress, &web, Protocol::tcp, 5432));
  add(R"({"ingress":[{"from":[{"podSelector":{"matchLabels":{"app":"web"}}}],"ports":[{"port":5000,"endPort":5432}]}]})");
  add(R"({"ingress":[{"from":[{"ipBlock":{"cidr":"198.18.0.0/15","except":["198.19.0.0/16"]}}]}]})");
  EXPECT_TRUE(allows(ingress, &web, Protocol::tcp, 5432));
  EXPECT_FALSE(allows(ingress, &web, Protocol::tcp, 5433));
  EXPECT_FALSE(allows(ingress, &web, Protocol::udp, 5432));
  EXPECT_FALSE(allows(ingress, &web, std::nullopt, 0));
  EXPECT_TRUE(allows(ingress, nullptr, std::nullopt, 0, "198.18.0.1"));
  EXPECT_FALSE(allows(ingress, nullptr, Protocol::tcp, 5432, "198.19.0.1"));
}

TEST_F(AclRuleTest, APortsNameIsLookedUpInTheServer) {
  add(R"({"ingress":[{"ports":[{"port":"main"}]}],"egress":[{"ports":[{"port":"main"}]}]})");
  EXPECT_TRUE(allows(Direction::ingress, &web, Protocol::tcp, 5432));
  EXPECT_FALSE(allows(Direction::ingress, &web, Protocol::tcp, 8080));
  EXPECT_TRUE(allows(Direction::egress, &web, Protocol::tcp, 8080));
  EXPECT_FALSE(allows(Direction::egress, nullptr, Protocol::tcp, 8080, "198.18.0.1"));
}

TEST_F(AclRuleTest, AHigherTierOutranksAnyPriority) {
  add(R"({"egress":[{}]})");
  rules.push_back({.tier = AclRule::Tier::node,
                   .direction = Direction::egress,
                   .subjects = {local.data()},
                   .peers = {.any = false, .outside = Family::v4},
                   .action = Action::drop});
  EXPECT_FALSE(allows(Direction::egress, nullptr, Protocol::tcp, 80, "198.18.0.1"));
  EXPECT_TRUE(allows(Direction::egress, nullptr, Protocol::tcp, 80, "2001:db8::1"));
  EXPECT_TRUE(allows(Direction::egress, &web, Protocol::tcp, 80));
}

TEST_F(AclRuleTest, PassLeavesItsTierAndTheFirstTwoAreOne) {
  using enum AclRule::Tier;
  const auto add_rule = [&](AclRule::Tier tier, int priority, Action action) {
    rules.push_back(isolation(Direction::egress, {local.data()}, {}, priority, tier));
    rules.back().action = action;
    return allows(Direction::egress, &web, Protocol::tcp, 80);
  };
  EXPECT_FALSE(add_rule(baseline, 1, Action::drop));
  EXPECT_TRUE(add_rule(admin, 1, Action::allow));
  EXPECT_FALSE(add_rule(admin, 2, Action::pass));
  EXPECT_TRUE(add_rule(baseline, 2, Action::pass));
  EXPECT_FALSE(add_rule(firewall, 1, Action::drop));
  EXPECT_TRUE(add_rule(node, kKnownPodsPriority, Action::pass));
}

TEST_F(AclRuleTest, RowsThatDifferOnlyInPriorityAreTwo) {
  const NodeConfig config = test_config();
  ovsdb::Rows rows("owner");
  for (const int priority : {0, 1})
    rules.push_back(isolation(Direction::ingress, {local.data()}, {"policy", "p"}, priority));
  add_acls(config.plan, rules, rows);
  for (const RoutingPriority priority : {kEgressPriority, kToHostPriority})
    add_routing_policy(rows, config.plan.pod_network.cluster_router, priority, "ip4", "allow");
  EXPECT_EQ(without_clashes(rows).rows.size(), 5);
}

}  // namespace
}  // namespace ovenbird::network
