#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ZoneTest : public testing::Test, protected TestZone {
 protected:
  ZoneTest() : TestZone(test_config()) {}

  std::string addresses_of(const std::string& pod) {
    zone.compile();
    const ovsdb::Row* port = row("Pod/shop/" + pod, nb::kSwitchPort, "shop_" + pod);
    return port != nullptr ? std::string((*port)["port_security"].text()) : "no port";
  }

  void start(const std::string& pod) {
    zone.compile();
    zone.put_sandbox(
        {.veth = "ovb-" + pod, .pod = {"shop", pod}, .lease = *zone.addresses().lease({"shop", pod})});
  }

  static Pod annotated(const std::string& name, const char* address, const char* mac) {
    Pod pod = test_pod(name);
    pod.annotated = {*Mac::parse(mac), {Subnet::from(address)}};
    return pod;
  }

  bool has_peer(const std::string& name) {
    zone.compile();
    const bool has_port = row("Node/" + name, nb::kSwitchPort, "tstor-" + name) != nullptr;
    EXPECT_EQ(has_port, row("Node/" + name, sb::kChassis, name + "-chassis") != nullptr);
    return has_port;
  }
};

TEST_F(ZoneTest, SaysWhatItWaitsForAndPutsOutNothingMeanwhile) {
  zone.pods.put(test_pod("web"));
  EXPECT_EQ(addresses_of("web"), "no port");
  EXPECT_THAT(zone.waiting_for(), HasSubstr("API server"));
  sync({.key = {.name = "here"}});
  EXPECT_THAT(zone.waiting_for(), HasSubstr("has not given it an IPv4 subnet"));
  EXPECT_TRUE(northbound == ovsdb::Desired());
  zone.nodes.put(test_node("here", 2));
  EXPECT_EQ(addresses_of("web"), "0a:58:0a:f4:02:03 10.244.2.3 fd00:244:0:2::3");
}

TEST_F(ZoneTest, AdoptsAnnotatedAddressesBeforeHandingAnyOut) {
  zone.pods.put(test_pod("a"));
  zone.pods.put(annotated("b", "10.244.2.3/24", "02:00:00:00:00:0b"));
  sync();
  EXPECT_THAT(addresses_of("b"), HasSubstr("02:00:00:00:00:0b 10.244.2.3 "));
  EXPECT_THAT(addresses_of("a"), HasSubstr(" 10.244.2.4 "));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(ZoneTest, APodCannotClaimWhatIsNotItsToHave) {
  zone.pods.put(test_pod("owner"));
  sync();
  for (const char* address :
       {"10.244.2.3/24", "10.244.2.1/24", "10.244.2.2/24", "10.244.2.255/24", "10.244.3.9/24"}) {
    warnings.clear();
    zone.pods.put(annotated("thief", address, "0a:58:0a:f4:02:01"));
    EXPECT_THAT(addresses_of("thief"),
                testing::Not(HasSubstr(" " + Subnet::from(address).address.str() + " ")));
    EXPECT_THAT(warnings, ElementsAre("thief AddressNotAdopted")) << address;
    zone.pods.erase({"shop", "thief"});
    zone.compile();
  }
  zone.pods.put(annotated("thief", "10.244.2.99/24", "0a:58:0a:f4:02:01"));
  EXPECT_THAT(addresses_of("thief"), HasSubstr("0a:58:0a:f4:02:63 10.244.2.99 "));
}

TEST_F(ZoneTest, AnAddressIsReusedOnlyWhenBothPodAndSandboxAreGone) {
  for (const char* name : {"a", "b", "c", "d"}) zone.pods.put(test_pod(name));
  sync(test_node("here", 2, 29));
  start("a");
  zone.pods.put(test_pod("late"));
  zone.pods.erase({"shop", "a"});
  EXPECT_EQ(addresses_of("late"), "no port");
  EXPECT_THAT(warnings, Contains("late NoAddressLeft"));
  EXPECT_THAT(addresses_of("a"), HasSubstr(" 10.244.2.3 "));

  zone.erase_sandbox({"shop", "a"});
  EXPECT_THAT(addresses_of("late"), HasSubstr(" 10.244.2.3 "));
  EXPECT_EQ(addresses_of("a"), "no port");
}

TEST_F(ZoneTest, ANewPodOfTheSameNameTakesThePortButNotTheAddress) {
  zone.pods.put(test_pod("db", "-1"));
  sync();
  start("db");
  zone.pods.put(test_pod("db", "-2"));
  EXPECT_THAT(addresses_of("db"), HasSubstr(" 10.244.2.4 "));
  EXPECT_EQ((*row("Pod/shop/db", nb::kSwitchPort, "shop_db"))["options"].text_at("iface-id-ver"), "db-2");
}

TEST_F(ZoneTest, PodsKeepTheirNetworkWhileTheNodeIsDeleted) {
  zone.pods.put(test_pod("web"));
  sync();
  const ovsdb::Desired before = northbound;
  zone.nodes.erase({.name = "here"});
  zone.compile();
  EXPECT_TRUE(northbound == before);
}

TEST_F(ZoneTest, APeerThatClashesOrIsMalformedIsSkippedAlone) {
  sync();
  Node malformed = test_node("malformed", 4);
  malformed.problem = "unreadable";
  Node overlapping = test_node("overlapping", 5);
  overlapping.allocation.subnets[0] = Subnet::from("10.244.0.0/22");
  for (const Node& node : {test_node("good", 3), test_node("twin", 2), malformed, overlapping})
    zone.nodes.put(node);
  EXPECT_TRUE(has_peer("good"));
  for (const char* name : {"twin", "malformed", "overlapping"}) EXPECT_FALSE(has_peer(name)) << name;
  zone.nodes.erase({.name = "good"});
  EXPECT_FALSE(has_peer("good"));
}

// Databases in use hold these UUIDs. If they changed, an upgrade would replace every row.
TEST_F(ZoneTest, RowsKeepTheirUuidsAcrossReleases) {
  EXPECT_EQ(ovsdb::RowId::of("zone", nb::kRouter, "ovn_cluster_router").uuid.str(),
            "c3a11bfe-fd52-80b1-bd00-8d8daa2cc2cc");
  sync();
  EXPECT_NE(row("zone", nb::kRouter, "ovn_cluster_router"), nullptr);
}

}  // namespace
}  // namespace ovenbird::network
