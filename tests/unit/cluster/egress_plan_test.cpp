#include "cluster/egress_plan.hpp"

#include <gmock/gmock.h>

#include <random>

namespace ovenbird::cluster {
namespace {

using network::EgressIp;
using network::Node;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Plan : public ::testing::Test {
 protected:
  Plan() {
    add_node("a", 2);
    add_node("b", 3);
  }

  Node& add_node(const std::string& name, int number) {
    Node& made = node(name) = {.key = {.name = name}, .egress_assignable = true, .ready = true};
    made.networks = {Subnet::from("192.0.2.0/24").at(number), Subnet::from("2001:db8::/64").at(number)};
    for (const Subnet& own : made.networks) made.addresses.push_back(own.address);
    reach[name] = Reach::up;
    return made;
  }

  Node& node(const std::string& name) { return nodes[{.name = name}]; }

  EgressIp& add(const std::string& name, std::vector<std::string> addresses) {
    const kube::Key key{.name = name};
    return objects[key] = {
               .key = key, .created = std::to_string(1000 + ++clock), .addresses = std::move(addresses)};
  }

  // Writes each status back, and tells whether any changed.
  bool step() {
    problems.clear();
    bool changed = false;
    const auto reach_of = [this](const Node& each) { return reach.at(each.key.name); };
    for (const EgressDecision& decision : plan_egress({plan, nodes, objects, reach_of, resting})) {
      changed |= decision.changes_status();
      EgressIp& object = objects.at(decision.object->key);
      object.items = decision.items;
      object.enforced = decision.enforced;
      for (const auto& problem : decision.problems) problems.push_back(problem.message);
    }
    return changed;
  }

  static std::string held(const EgressIp& object) {
    return join(object.items, " ",
                [](const EgressIp::Item& item) { return item.node + "=" + item.address.str(); });
  }

  network::AddressPlan plan{.cluster_subnets = {network::ClusterSubnet::from("10.244.0.0/16"),
                                                network::ClusterSubnet::from("fd00:244::/48")}};
  std::map<kube::Key, Node> nodes;
  std::map<kube::Key, EgressIp> objects;
  std::map<std::string, Reach> reach;
  std::set<IpAddress> resting;
  std::vector<std::string> problems;
  int clock = 0;
};

TEST_F(Plan, MovesAtOnceOnlyFromANodeThatIsDown) {
  const EgressIp& object = add("x", {"192.0.2.100"});
  step();
  reach["a"] = Reach::down;
  step();
  EXPECT_EQ(held(object), "b=192.0.2.100");

  reach["a"] = Reach::up;
  EXPECT_FALSE(step());
  node("b").ready = false;
  step();
  EXPECT_EQ(held(object), "");
  EXPECT_EQ(object.enforced, true);
  resting = {IpAddress::from("192.0.2.100")};
  EXPECT_FALSE(step());
  resting.clear();
  step();
  EXPECT_EQ(held(object), "a=192.0.2.100");
}

TEST_F(Plan, KeepsAnAddressThroughRestartsOfTheManagerAndTheAgent) {
  add("x", {"192.0.2.100"});
  step();
  reach["a"] = Reach::unknown;
  node("a").ready = false;
  node("a").awaits_agent = true;
  EXPECT_FALSE(step());
}

TEST_F(Plan, DecidesNothingUntilTheNodesHaveBeenProbed) {
  const EgressIp& object = add("x", {"192.0.2.100"});
  reach["b"] = Reach::unknown;
  EXPECT_FALSE(step());
  reach["a"] = reach["b"] = Reach::down;
  step();
  EXPECT_EQ(object.enforced, false);
  EXPECT_THAT(problems, ElementsAre(HasSubstr("a does not answer probes, b does not")));
}

TEST_F(Plan, GivesEachFamilyAnAddressBeforeEitherGetsTwo) {
  const EgressIp& object = add("x", {"192.0.2.100", "192.0.2.101", "2001:db8::100"});
  step();
  EXPECT_EQ(held(object), "a=192.0.2.100 b=2001:db8::100");
}

TEST_F(Plan, LeavesANodeToTheAddressThatHasNoOther) {
  node("a").networks.push_back(Subnet::from("198.51.100.2/24"));
  const EgressIp& object = add("x", {"192.0.2.100", "198.51.100.100"});
  step();
  EXPECT_EQ(held(object), "a=198.51.100.100 b=192.0.2.100");
}

TEST_F(Plan, AnOlderObjectDoesNotTakeAnAddressFromItsHolder) {
  EgressIp& older = add("older", {});
  const EgressIp& holder = add("holder", {"2001:db8::100"});
  step();
  older.addresses = {"2001:DB8:0::0100"};
  EXPECT_FALSE(step());
  EXPECT_EQ(held(holder), "a=2001:db8::100");
  EXPECT_THAT(problems, ElementsAre(HasSubstr("claimed by the EgressIP holder")));
}

TEST_F(Plan, RefusesTheEndsOfANetwork) {
  const EgressIp& object = add("x", {"192.0.2.0", "192.0.2.255", "2001:db8::"});
  step();
  EXPECT_EQ(held(object), "");
  EXPECT_EQ(problems.size(), 3);
}

TEST_F(Plan, AnyHistoryComesToRestWithNoAddressTwice) {
  std::mt19937 random(1);
  add_node("c", 4);
  for (int round = 0; round < 2000; ++round) {
    const std::string name(1, static_cast<char>('a' + random() % 3));
    node(name).ready = random() % 5 != 0;
    node(name).egress_assignable = random() % 5 != 0;
    reach[name] = random() % 5 != 0 ? Reach::up : Reach::down;
    std::vector<std::string>& addresses =
        (objects.contains({.name = name}) ? objects[{.name = name}] : add(name, {})).addresses;
    if (random() % 3 == 0) addresses.resize(random() % 4, fmt::format("192.0.2.{}", 2 + random() % 8));

    for (int steps = 0; step(); ++steps) {
      ASSERT_LT(steps, 3);
      std::set<IpAddress> seen;
      for (const auto& [key, object] : objects) {
        for (const EgressIp::Item& item : object.items) {
          ASSERT_TRUE(seen.insert(item.address).second);
          ASSERT_EQ(object.item_on(item.node), &item);
          ASSERT_TRUE(node(item.node).ready && node(item.node).egress_assignable &&
                      reach[item.node] == Reach::up);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ovenbird::cluster
