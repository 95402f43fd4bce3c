#include "cluster/allocator.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/property.hpp"

namespace ovenbird::cluster {
namespace {

using namespace support;
using network::Node;
using network::NodeAllocation;
using ::testing::HasSubstr;

network::AddressPlan plan_of(std::string_view ranges) {
  network::AddressPlan plan;
  for (const std::string_view range : split(ranges, ','))
    plan.pod_network.subnets.push_back(network::ClusterSubnet::from(range));
  return plan;
}

NodeAllocation having(int id, const char* subnet) { return {id, {Subnet::from(subnet)}}; }

// The Nodes, with the manager's part played by settle().
struct Cluster {
  explicit Cluster(network::AddressPlan address_plan) : plan(std::move(address_plan)) {}

  Node& add(const std::string& name, NodeAllocation allocation = {}) {
    return nodes[name] = {.key = {.name = name},
                          .created = std::to_string(++clock),
                          .allocation = std::move(allocation)};
  }
  void remove(const std::string& name) {
    nodes.erase(name);
    allocator.release(name);
  }
  // Decides on the named node, or on all, and returns the number of writes.
  int settle(const std::string& only = {}, bool writes_land = true) {
    std::vector<const Node*> changed;
    for (const auto& [name, node] : nodes) {
      if (only.empty() || name == only) changed.push_back(&node);
    }
    int writes = 0;
    for (const Allocator::Decision& decision : allocator.assign(changed)) {
      const std::string& name = decision.node->key.name;
      told[name] = decision.reason.empty() ? "" : decision.reason + ": " + decision.message;
      if (decision.to_write && writes_land) nodes[name].allocation = *decision.to_write;
      writes += decision.to_write ? 1 : 0;
    }
    return writes;
  }
  void restart() { allocator = Allocator(plan); }
  std::string of(const std::string& name) const {
    const NodeAllocation& allocation = nodes.at(name).allocation;
    return fmt::format("{} {} {}", allocation.id, join(allocation.subnets, ","),
                       join(allocation.transit_addresses, ","));
  }

  network::AddressPlan plan;
  Allocator allocator{plan};
  std::map<std::string, Node> nodes;
  std::map<std::string, std::string> told;
  int clock = 1000;
};

TEST(Allocator, ServesTheOldestFirstInBothFamilies) {
  Cluster cluster(plan_of("10.244.0.0/16/24,fd00::/48/64"));
  cluster.add("z");
  cluster.add("a");
  EXPECT_EQ(cluster.settle(), 2);
  EXPECT_EQ(cluster.of("z"), "2 10.244.0.0/24,fd00::/64 100.88.0.2/16,fd97::2/64");
  EXPECT_EQ(cluster.of("a"), "3 10.244.1.0/24,fd00:0:0:1::/64 100.88.0.3/16,fd97::3/64");
  cluster.restart();
  EXPECT_EQ(cluster.settle(), 0);
}

TEST(Allocator, AdoptsBeforeItHandsOutEvenASubnetOfAnotherSize) {
  Cluster cluster(plan_of("10.244.0.0/16/24"));
  cluster.add("bare");
  cluster.add("annotated", having(2, "10.244.0.0/23")).allocation.transit_addresses = {
      Subnet::from("100.88.0.3/16")};
  EXPECT_EQ(cluster.settle(), 1);
  EXPECT_EQ(cluster.of("annotated"), "2 10.244.0.0/23 100.88.0.3/16");
  EXPECT_EQ(cluster.of("bare"), "3 10.244.2.0/24 100.88.0.4/16");
}

TEST(Allocator, AddsAFamilyAndKeepsOneThatIsNoLongerConfigured) {
  Cluster cluster(plan_of("fd00::/48/64"));
  cluster.add("a", having(7, "10.244.5.0/24"));
  cluster.settle();
  EXPECT_EQ(cluster.of("a"), "7 fd00::/64,10.244.5.0/24 fd97::7/64");
  EXPECT_EQ(cluster.settle(), 0);
}

TEST(Allocator, InAConflictTheHolderWinsOrElseTheOlder) {
  Cluster cluster(plan_of("10.244.0.0/16/24"));
  cluster.add("older", having(5, "10.244.5.0/24"));
  cluster.add("newer", having(5, "10.244.5.0/24"));
  cluster.settle();
  EXPECT_EQ(cluster.of("older"), "5 10.244.5.0/24 100.88.0.5/16");
  EXPECT_EQ(cluster.told["newer"],
            "AllocationConflict: another node has its subnet 10.244.5.0/24; it gets 10.244.0.0/24");

  cluster.nodes["older"].allocation.id = cluster.nodes["newer"].allocation.id;
  cluster.settle();
  EXPECT_EQ(cluster.told["older"], "AllocationConflict: another node has its id 2; it gets 5");
}

TEST(Allocator, LeavesANodeWithABadAnnotationAsItIsAndKeepsOthersOffItsSubnet) {
  Cluster cluster(plan_of("10.244.0.0/16/24"));
  cluster.add("malformed", having(0, "10.244.0.0/24")).problem = "its id is no number";
  cluster.add("outside", having(2, "192.168.0.0/24"));
  cluster.add("unaligned", having(3, "10.244.1.1/24"));
  cluster.add("good");
  EXPECT_EQ(cluster.settle(), 1);
  EXPECT_THAT(cluster.told["malformed"], HasSubstr("MalformedAnnotation: its id is no number"));
  EXPECT_THAT(cluster.told["outside"], HasSubstr("not a part of --cluster-subnets"));
  EXPECT_THAT(cluster.told["unaligned"], HasSubstr("InvalidAllocation"));
  EXPECT_EQ(cluster.of("good"), "4 10.244.2.0/24 100.88.0.4/16");
}

TEST(Allocator, GoesOnToTheNextRangeThenReportsExhaustionAndRecovers) {
  Cluster cluster(plan_of("10.1.0.0/24/24,10.2.0.0/24/24,fd00::/48/64"));
  for (const char* name : {"a", "b", "c"}) cluster.add(name);
  EXPECT_EQ(cluster.settle(), 2);
  EXPECT_THAT(cluster.of("b"), HasSubstr("10.2.0.0/24"));
  EXPECT_THAT(cluster.told["c"], HasSubstr("AddressesExhausted: the IPv4 node subnets are exhausted"));
  cluster.remove("a");
  EXPECT_EQ(cluster.settle(), 1);
  EXPECT_THAT(cluster.of("c"), HasSubstr("10.1.0.0/24"));
}

TEST(Allocator, RunsOutOfIdsWithTheJoinSubnet) {
  network::AddressPlan plan = plan_of("10.244.0.0/16/24");
  plan.join.v4 = Subnet::from("100.64.0.0/29");
  Cluster cluster(plan);
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) cluster.add(name);
  EXPECT_EQ(cluster.settle(), 5);
  EXPECT_THAT(cluster.told["f"], HasSubstr("all 5 node ids are taken"));
}

TEST(Allocator, AnIdThatDoesNotFitIsReplacedOnceItsAnnotationIsRemoved) {
  network::AddressPlan plan = plan_of("10.244.0.0/16/24");
  plan.join.v4 = Subnet::from("100.64.0.0/29");
  Cluster cluster(plan);
  cluster.add("a", having(7, "10.244.9.0/24"));
  EXPECT_EQ(cluster.settle(), 0);
  EXPECT_THAT(cluster.told["a"], HasSubstr("its id 7 does not fit"));
  cluster.nodes["a"].allocation.id = 0;
  cluster.settle();
  EXPECT_EQ(cluster.of("a"), "2 10.244.9.0/24 100.88.0.2/16");
}

TEST(Allocator, ANodeThatReturnsOrLosesItsAnnotationsGetsTheSameAgain) {
  Cluster cluster(plan_of("10.244.0.0/16/24"));
  cluster.add("a");
  cluster.settle();
  const std::string first = cluster.of("a");
  cluster.remove("a");
  cluster.add("b");
  cluster.add("a");
  cluster.settle();
  EXPECT_EQ(cluster.of("a"), first);
  cluster.nodes["a"].allocation = {};
  cluster.settle();
  EXPECT_EQ(cluster.of("a"), first);
}

void assert_nothing_is_held_twice(const Cluster& cluster) {
  std::set<int> ids;
  std::vector<Subnet> taken;
  for (const auto& [name, node] : cluster.nodes) {
    if (cluster.told.at(name).starts_with("AddressesExhausted")) continue;
    RC_ASSERT(ids.insert(node.allocation.id).second);
    RC_ASSERT(node.allocation.subnets.size() == 2U);
    std::vector<Subnet> held = node.allocation.subnets;
    for (const Subnet& transit : node.allocation.transit_addresses)
      held.push_back(Subnet::host(transit.address));
    for (const Subnet& subnet : held) {
      for (const Subnet& other : taken) RC_ASSERT(!subnet.overlaps(other));
      taken.push_back(subnet);
    }
  }
}

TEST(Allocator, NeverGivesOutASubnetOrAnIdTwice) {
  EXPECT_TRUE(holds([] {
    network::AddressPlan plan = plan_of("10.0.0.0/21/24,fd00::/61/64");
    plan.transit.v4 = Subnet::from("100.88.0.0/28");
    Cluster cluster(plan);
    for (int steps = below(60); steps > 0; --steps) {
      const std::string name = std::to_string(below(10));
      const int action = below(10);
      if (action < 2) {
        cluster.remove(name);
      } else if (action < 3) {
        cluster.restart();
        cluster.settle({}, below(2) == 0);
      } else {
        Node& node = cluster.nodes.contains(name) ? cluster.nodes[name] : cluster.add(name);
        // Someone else writes an annotation, which may well be another node's.
        if (action < 5) {
          const Subnet subnet{IpAddress::from("10.0.0.0").plus(below(8), 8),
                              static_cast<std::uint8_t>(23 + below(3))};
          node.allocation = {2 + below(13), {subnet.network()}, {plan.transit.v4.at(2 + below(13))}};
        }
        cluster.settle(name, below(4) != 0);
      }
    }
    for (int rounds = 0; cluster.settle() > 0; ++rounds) RC_ASSERT(rounds < 10);
    assert_nothing_is_held_twice(cluster);
  }));
}

}  // namespace
}  // namespace ovenbird::cluster
