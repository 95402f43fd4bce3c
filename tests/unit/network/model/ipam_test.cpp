#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class IpamTest : public testing::Test, protected TestZone {
 protected:
  IpamTest() : TestZone(test_config()) {}

  std::string addresses_of(const std::string& pod) {
    zone.compile();
    const ovsdb::Row* port = row("Pod/shop/" + pod, nb::kSwitchPort, "shop_" + pod);
    return port != nullptr ? std::string((*port)["port_security"].text()) : "no port";
  }

  void start(const std::string& pod) {
    zone.compile();
    start_sandbox({"shop", pod}, "ovb-" + pod);
  }

  static Pod annotated(const std::string& name, const char* address, const char* mac) {
    Pod pod = test_pod(name);
    pod.annotated[kDefaultNetwork] = {*Mac::parse(mac), {Subnet::from(address)}};
    return pod;
  }
};

TEST_F(IpamTest, SaysWhatItWaitsForAndPutsOutNothingMeanwhile) {
  put(test_pod("web"));
  EXPECT_EQ(addresses_of("web"), "no port");
  EXPECT_THAT(zone.waiting_for(), HasSubstr("API server"));
  sync({.key = {.name = "here"}});
  EXPECT_THAT(zone.waiting_for(), HasSubstr("has not given it an IPv4 subnet"));
  EXPECT_TRUE(northbound == ovsdb::Desired());
  put(test_node("here", 2));
  EXPECT_EQ(addresses_of("web"), "0a:58:0a:f4:02:03 10.244.2.3 fd00:244:0:2::3");
}

TEST_F(IpamTest, AdoptsAnnotatedAddressesBeforeHandingAnyOut) {
  put(test_pod("a"));
  put(annotated("b", "10.244.2.3/24", "02:00:00:00:00:0b"));
  sync();
  EXPECT_THAT(addresses_of("b"), HasSubstr("02:00:00:00:00:0b 10.244.2.3 "));
  EXPECT_THAT(addresses_of("a"), HasSubstr(" 10.244.2.4 "));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(IpamTest, APodCannotClaimWhatIsNotItsToHave) {
  put(test_pod("owner"));
  sync();
  for (const char* address :
       {"10.244.2.3/24", "10.244.2.1/24", "10.244.2.2/24", "10.244.2.255/24", "10.244.3.9/24"}) {
    warnings.clear();
    put(annotated("thief", address, "0a:58:0a:f4:02:01"));
    EXPECT_THAT(addresses_of("thief"),
                testing::Not(HasSubstr(" " + Subnet::from(address).address.str() + " ")));
    EXPECT_THAT(warnings, ElementsAre("thief AddressNotAdopted")) << address;
    store<Pod>().erase({"shop", "thief"});
    zone.compile();
  }
  put(annotated("thief", "10.244.2.99/24", "0a:58:0a:f4:02:01"));
  EXPECT_THAT(addresses_of("thief"), HasSubstr("0a:58:0a:f4:02:63 10.244.2.99 "));
}

TEST_F(IpamTest, AnAddressIsReusedOnlyWhenBothPodAndSandboxAreGone) {
  for (const char* name : {"a", "b", "c", "d"}) put(test_pod(name));
  sync(test_node("here", 2, 29));
  start("a");
  put(test_pod("late"));
  store<Pod>().erase({"shop", "a"});
  EXPECT_EQ(addresses_of("late"), "no port");
  EXPECT_THAT(warnings, Contains("late NoAddressLeft"));
  EXPECT_THAT(addresses_of("a"), HasSubstr(" 10.244.2.3 "));

  stop_sandbox({"shop", "a"});
  EXPECT_THAT(addresses_of("late"), HasSubstr(" 10.244.2.3 "));
  EXPECT_EQ(addresses_of("a"), "no port");
}

TEST_F(IpamTest, ANewPodOfTheSameNameTakesThePortButNotTheAddress) {
  put(test_pod("db", "-1"));
  sync();
  start("db");
  put(test_pod("db", "-2"));
  EXPECT_THAT(addresses_of("db"), HasSubstr(" 10.244.2.4 "));
  EXPECT_EQ((*row("Pod/shop/db", nb::kSwitchPort, "shop_db"))["options"].text_at("iface-id-ver"), "db-2");
}

}  // namespace
}  // namespace ovenbird::network
