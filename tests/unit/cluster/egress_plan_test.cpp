#include "cluster/egress_plan.hpp"

#include <gmock/gmock.h>

#include <random>

#include "cluster/failover_damping.hpp"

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
    reach[name] = ProbeState::up;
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
    const auto waits = [&](const EgressIp& object, const Node&) {
      return failover_delay(object, nodes, reach_of, now) > failing_for;
    };
    for (const EgressDecision& decision : plan_egress({plan, nodes, objects, reach_of, releasing, waits})) {
      changed |= decision.changes_status();
      EgressIp& object = objects.at(decision.object->key);
      object.items = decision.items;
      for (const auto& problem : decision.problems) problems.push_back(problem.message);
    }
    return changed;
  }

  static std::string held(const EgressIp& object) {
    return join(object.items, " ",
                [](const EgressIp::Item& item) { return item.node + "=" + item.address.str(); });
  }

  network::AddressPlan plan{.pod_network = network::Network({network::ClusterSubnet::from("10.244.0.0/16"),
                                                             network::ClusterSubnet::from("fd00:244::/48")})};
  std::map<kube::Key, Node> nodes;
  std::map<kube::Key, EgressIp> objects;
  std::map<std::string, ProbeState> reach;
  std::set<IpAddress> releasing;
  std::vector<std::string> problems;
  int clock = 0;
  Timestamp now = *parse_timestamp("2026-01-01T00:00:00Z");
  Duration failing_for{};
};

TEST_F(Plan, MovesAtOnceOnlyFromANodeThatIsDown) {
  const EgressIp& object = add("x", {"192.0.2.100"});
  step();
  reach["a"] = ProbeState::down;
  step();
  EXPECT_EQ(held(object), "b=192.0.2.100");

  reach["a"] = ProbeState::up;
  EXPECT_FALSE(step());
  node("b").ready = false;
  step();
  EXPECT_EQ(held(object), "");
  releasing = {IpAddress::from("192.0.2.100")};
  EXPECT_FALSE(step());
  releasing.clear();
  step();
  EXPECT_EQ(held(object), "a=192.0.2.100");
}

TEST_F(Plan, AHolderThatCannotReachTheNetworkLosesOnlyTheAddressesThere) {
  const EgressIp& object = add("x", {"192.0.2.100"});
  step();
  node("a").unreachable_networks = {Subnet::from("2001:db8::/64")};
  EXPECT_FALSE(step());
  node("a").unreachable_networks = node("b").unreachable_networks = {Subnet::from("192.0.2.0/24")};
  step();
  step();
  EXPECT_THAT(problems, ElementsAre(HasSubstr("a has no carrier on that network")));
  node("b").unreachable_networks.clear();
  step();
  EXPECT_EQ(held(object), "b=192.0.2.100");
}

class Damping : public Plan {
 protected:
  Damping() { step(); }

  // The holder is silent for that long, and comes back. Tells whether it lost the address.
  bool stall(Duration duration, bool reboots = false) {
    Node& holder = node(object.items.at(0).node);
    failing_for = duration;
    reach[holder.key.name] = ProbeState::down;
    const bool moved = step();
    if (moved) object.failovers = record_failovers(object, {&holder}, now);
    reach[holder.key.name] = ProbeState::up;
    if (reboots) holder.boot_id += "+";
    now += 15s;
    return moved;
  }

  EgressIp& object = add("x", {"192.0.2.100"});
};

TEST_F(Damping, NodesThatStallInTurnGetLongerEachTime) {
  EXPECT_TRUE(stall(0s));
  EXPECT_TRUE(stall(0s));
  EXPECT_FALSE(stall(9s));
  EXPECT_TRUE(stall(10s));
  EXPECT_FALSE(stall(29s));
  EXPECT_TRUE(stall(30s));
  now += 10min;
  EXPECT_TRUE(stall(0s));
  EXPECT_EQ(object.failovers.size(), 1);
}

TEST_F(Damping, NodesThatReallyDieAreLeftAtOnce) {
  for (int i = 0; i < 12; ++i) ASSERT_TRUE(stall(0s, true));
  EXPECT_EQ(object.failovers.size(), 8);
}

TEST_F(Damping, NorDoNodesCountThatAreStillDown) {
  for (const char* name : {"c", "d"}) add_node(name, 2 + name[0] - 'a');
  for (const char* name : {"a", "b", "c"}) {
    ASSERT_TRUE(stall(0s));
    reach[name] = ProbeState::down;
  }
}

TEST_F(Plan, KeepsAnAddressThroughRestartsOfTheManagerAndTheAgent) {
  add("x", {"192.0.2.100"});
  step();
  reach["a"] = ProbeState::unknown;
  node("a").ready = false;
  node("a").awaits_agent = true;
  EXPECT_FALSE(step());
}

TEST_F(Plan, DecidesNothingUntilTheNodesHaveBeenProbed) {
  add("x", {"192.0.2.100"});
  reach["b"] = ProbeState::unknown;
  EXPECT_FALSE(step());
  reach["a"] = reach["b"] = ProbeState::down;
  step();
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
    reach[name] = random() % 5 != 0 ? ProbeState::up : ProbeState::down;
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
                      reach[item.node] == ProbeState::up);
        }
      }
    }
  }
}

}  // namespace
}  // namespace ovenbird::cluster
