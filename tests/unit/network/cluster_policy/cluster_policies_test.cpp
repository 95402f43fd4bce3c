#include <gmock/gmock.h>

#include <random>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string cluster_policy(const std::string& rules, const std::string& name = "p",
                           const std::string& subject = R"({"namespaces":{}})") {
  return fmt::format(
      R"({{"kind":"ClusterNetworkPolicy","metadata":{{"name":"{0}","creationTimestamp":"{0}"}},"spec":{{"tier":"Admin","priority":5,"subject":{1},"egress":[{2}]}}}})",
      name, subject, rules);
}

TEST(ClusterPolicy, ARuleThatCannotBeReadAcceptsNothingOrDeniesAll) {
  for (const char* bad : {R"("to":[{"namespaces":{}},{}])", R"("to":[{"fromTheFuture":{}}])",
                          R"("to":[{"networks":["10.0.0.0/33"]}])", R"("to":[{"domainNames":["a b.org"]}])",
                          R"("to":[{"nodes":{"matchExpressions":[{"operator":"in"}]}}])",
                          R"("to":[{"namespaces":{}}],"protocols":[{"icmp":{}}])",
                          R"("to":[{"namespaces":{}}],"ports":[{"portRange":{"start":9,"end":8}}])"}) {
    SCOPED_TRACE(bad);
    const auto policy = parse_view<ClusterNetworkPolicy>(cluster_policy(fmt::format(
        R"({{{0},"action":"Accept"}},{{{0},"action":"Pass"}},{{"action":"Accept","to":[{{"nodes":{{}}}}]}})",
        bad)));
    ASSERT_EQ(policy.egress.size(), 3);
    EXPECT_EQ(policy.egress[0], (OrderedRule{.action = Action::allow}));
    EXPECT_EQ(policy.egress[1], (OrderedRule{.action = Action::drop, .peers = {}, .first = 1, .last = 1}));
    EXPECT_EQ(policy.egress[2].nodes.size(), 1);
    EXPECT_THAT(policy.problem, HasSubstr("egress[0] cannot be read, so it allows nothing"));
  }
}

TEST(ClusterPolicy, WithASubjectThatCannotBeReadItOnlyDenies) {
  const auto policy = parse_view<ClusterNetworkPolicy>(cluster_policy(
      R"({"action":"Accept","to":[{"nodes":{}}]},{"action":"Pass","to":[{"networks":["10.0.0.0/8"]}]})", "p",
      R"({"serviceAccounts":{}})"));
  ASSERT_EQ(policy.egress.size(), 1);
  EXPECT_EQ(policy.egress[0].action, Action::drop);
  EXPECT_EQ(policy.egress[0].peers.blocks.size(), 1);
  EXPECT_THAT(policy.problem, HasSubstr("its subject cannot be read"));
}

TEST(Precedence, EveryRuleHasAPriorityOfItsOwnInTheRightOrder) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    std::vector<ClusterPolicy> policies(seed < 2 ? 700 : 1 + random() % 100);
    for (ClusterPolicy& policy : policies) {
      policy = {.key = {.name = std::to_string(random())},
                .kind = &kAdminNetworkPolicies,
                .priority = std::array<int, 4>{0, 1, 1000, static_cast<int>(random() % 1001)}[random() % 4]};
      policy.egress.resize(random() % 101);
    }
    std::ranges::sort(policies, {},
                      [](const ClusterPolicy& each) { return std::tie(each.priority, each.key); });
    const auto numbers = number_rules(transformed(policies, [](const ClusterPolicy& each) { return &each; }));
    int next = kHighestPriority;
    for (std::size_t at = 0; at < policies.size(); ++at) {
      ASSERT_LE(numbers[at].egress, next) << seed;
      next = numbers[at].egress -
             (numbers[at].is_crowded_out ? 1 : static_cast<int>(policies[at].egress.size()));
    }
    EXPECT_GE(next, 0) << seed;
    EXPECT_EQ(contains(numbers, true, &FirstPriorities::is_crowded_out), seed < 2) << seed;
  }
}

class ClusterPolicyRows : public testing::Test, protected TestZone {
 protected:
  static NodeConfig config() {
    NodeConfig made = test_config();
    made.limits.object = 1000;
    return made;
  }

  ClusterPolicyRows() : TestZone(config()) {
    for (const char* name : {"shop", "bank"})
      put(Namespace{{.name = name}, {{"kubernetes.io/metadata.name", name}}});
    put(test_pod("web"));
    sync();
  }

  std::vector<std::string> actions_of(const std::string& name) {
    zone.compile();
    auto acls = rows_of("Cluster/ClusterNetworkPolicy/" + name, nb::kAcl);
    std::ranges::sort(acls, std::greater(),
                      [](const ovsdb::Row* row) { return (*row)["priority"].integer(); });
    return transformed(acls, [](const ovsdb::Row* row) {
      const std::string_view match = (*row)["match"].text();
      return fmt::format("{} {}", (*row)["action"].text(), match.substr(match.find("&&") + 3, 3));
    });
  }

  // About twice as many flows.
  static std::string rule_with_networks(const char* action, int count) {
    const auto network = [](int at) { return fmt::format(R"("10.{}.{}.0/24")", at / 100, at % 100 * 2); };
    return fmt::format(R"({{"action":"{}","to":[{{"networks":[{}]}}]}})", action,
                       join(std::views::iota(0, count), ",", network));
  }
};

TEST_F(ClusterPolicyRows, PastTheLimitTheRestDeniesOnlyIfItWouldRestrict) {
  const std::string fits = rule_with_networks("Accept", 1);
  const std::string large = rule_with_networks("Accept", 600);
  put_policy(cluster_policy(join(std::array{fits, large, fits}, ",")));
  EXPECT_THAT(actions_of("p"), ElementsAre("allow-related ip4"));
  put_policy(cluster_policy(join(std::array{fits, large, rule_with_networks("Pass", 1)}, ",")));
  EXPECT_THAT(actions_of("p"), ElementsAre("allow-related ip4", "drop ip"));
  EXPECT_THAT(unwritten.at({.name = "here"}).at("ovenbird.io/policy-failures"),
              HasSubstr("from egress[1] on"));
  store<ClusterNetworkPolicy>().erase({.name = "p"});
  zone.compile();
  EXPECT_FALSE(unwritten.at({.name = "here"}).contains("ovenbird.io/policy-failures"));
}

TEST_F(ClusterPolicyRows, OfTooManyTogetherTheNewestAreClosed) {
  for (const char* name : {"g", "f", "d", "c", "b", "a"})
    put_policy(cluster_policy(rule_with_networks("Deny", 380), name));
  EXPECT_THAT(actions_of("f"), ElementsAre("drop ip4"));
  EXPECT_THAT(actions_of("g"), ElementsAre("drop ip"));
  EXPECT_THAT(warnings, ElementsAre("g LimitExceeded"));
  store<ClusterNetworkPolicy>().erase({.name = "a"});
  EXPECT_THAT(actions_of("g"), ElementsAre("drop ip4"));
}

TEST_F(ClusterPolicyRows, ANamespaceWithManyNumbersForANamedPortIsClosedAlone) {
  const auto add_pod = [&](const char* name_space, int number) {
    const std::string name = std::to_string(number);
    put(Pod{.key = {name_space, name},
            .uid = name,
            .runtime_uid = name,
            .traits = {.ports = {{"metrics", Protocol::tcp, static_cast<std::uint16_t>(number)}}}});
  };
  add_pod("shop", 9090);
  for (int number = 1; number <= 20; ++number) add_pod("bank", number);
  put_policy(
      R"({"kind":"ClusterNetworkPolicy","metadata":{"name":"p"},"spec":{"tier":"Admin","priority":5,"subject":{"namespaces":{}},
      "ingress":[{"action":"Accept","from":[{"namespaces":{}}],"protocols":[{"destinationNamedPort":"metrics"}]},
                 {"action":"Pass","from":[{"namespaces":{}}]}]}})");
  EXPECT_THAT(actions_of("p"), testing::UnorderedElementsAre("allow-related ip4", "allow-related ip6",
                                                             "pass ip4", "pass ip6", "drop ip"));
  std::multiset<std::size_t> sizes;
  for (const ovsdb::Row* group : rows_of("Cluster/ClusterNetworkPolicy/p", nb::kPortGroup)) {
    std::size_t ports = 0;
    northbound.members_of(group->id().uuid, [&](const ovsdb::Member& member) {
      ports += member.column == nb::kPortGroup.find("ports") ? 1 : 0;
    });
    sizes.insert(ports);
  }
  EXPECT_THAT(sizes, ElementsAre(2, 20));
  EXPECT_THAT(unwritten.at({.name = "here"}).at("ovenbird.io/policy-failures"),
              HasSubstr("for the pods of bank,"));
}

TEST_F(ClusterPolicyRows, APodRerunsOnlyThePoliciesThatItIsASubjectOf) {
  for (const char* name : {"shop", "bank"}) {
    put_policy(cluster_policy(
        rule_with_networks("Deny", 1), name,
        fmt::format(R"({{"namespaces":{{"matchLabels":{{"kubernetes.io/metadata.name":"{}"}}}}}})", name)));
  }
  EXPECT_THAT(actions_of("bank"), IsEmpty());
  owners_run.clear();
  put(Pod{.key = {"bank", "new"}, .uid = "new", .runtime_uid = "new"});
  EXPECT_THAT(actions_of("bank"), ElementsAre("drop ip4"));
  EXPECT_FALSE(owners_run.contains("Cluster/ClusterNetworkPolicy/shop"));
  EXPECT_TRUE(zone.requirements({"bank", "new"}).is_restricted);
}

}  // namespace
}  // namespace ovenbird::network
