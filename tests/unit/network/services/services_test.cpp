#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

Service test_service(int number, Protocol protocol = Protocol::tcp) {
  return {.key = {"shop", "s" + std::to_string(number)},
          .cluster_ips = {IpAddress::from("10.96.0.0").plus(number)},
          .load_balancer_ips = {IpAddress::from("203.0.113.0").plus(number)},
          .ports = {{"main", protocol, 80, static_cast<std::uint16_t>(30000 + number)}}};
}

EndpointSlice test_slice(int number, std::vector<Endpoint> endpoints, Protocol protocol = Protocol::tcp) {
  const std::string name = "s" + std::to_string(number);
  return {{"shop", name}, name, {{"main", protocol, 8080}}, std::move(endpoints)};
}

Endpoint at(const char* address, const char* node = "there") {
  return {.address = IpAddress::from(address), .node = node};
}

class ServicesTest : public testing::Test, protected TestZone {
 protected:
  ServicesTest() : TestZone(test_config()) {
    Node self = test_node("here", 2);
    self.topology_zone = "a";
    sync(self);
  }

  const ovsdb::Row& balancer(const std::string& suffix) {
    zone.compile();
    const ovsdb::Row* found = row("Service/shop/s1", nb::kLoadBalancer, "Service_shop/s1_" + suffix);
    if (found == nullptr) throw std::out_of_range("no load balancer " + suffix);
    return *found;
  }

  std::string backends_for(std::vector<Endpoint> endpoints) {
    put(test_service(1));
    put(test_slice(1, std::move(endpoints)));
    return std::get<Symbol>(balancer("tcp_cluster")["vips"].values().front()).str();
  }
};

TEST_F(ServicesTest, AnEndpointChangeRewritesOneRowAndLeavesTheHostAlone) {
  for (int i = 1; i <= 50; ++i) {
    put(test_service(i));
    put(test_slice(i, {at("10.244.3.3")}));
  }
  zone.compile();
  dirty = {};
  const std::uint64_t host_revision = zone.host.revision;
  EXPECT_EQ(backends_for({at("10.244.3.4"), at("10.244.3.3")}), "10.244.3.3:8080,10.244.3.4:8080");
  EXPECT_THAT(dirty.rows, testing::ElementsAre(balancer("tcp_cluster").id().uuid));
  EXPECT_TRUE(dirty.members.empty());
  EXPECT_EQ(zone.host.revision, host_revision);
}

TEST_F(ServicesTest, OnlyAnAddressWithABackendHereGetsHairpinFlows) {
  const auto key_and_template = [&](std::vector<Endpoint> endpoints) {
    backends_for(std::move(endpoints));
    const ovsdb::Row& row = balancer("tcp_cluster");
    return std::get<Symbol>(row["vips"].keys().front()).str() +
           std::string(row["options"].text_at("template"));
  };
  EXPECT_EQ(key_and_template({at("10.244.3.3")}), "10.96.0.1:80 /* no hairpin */true");
  EXPECT_EQ(key_and_template({at("10.244.3.3"), at("10.244.2.3", "here")}), "10.96.0.1:80");
}

TEST_F(ServicesTest, HostRulesDoNotGrowWithServices) {
  const auto rules = [&] {
    zone.compile();
    const std::string table = nftables();
    return table.substr(table.find("chain "));
  };
  const std::string without = rules();
  for (int i = 1; i <= 20; ++i) {
    Service service = test_service(i);
    service.external_policy_local = i % 2 == 0;
    service.source_ranges = {Subnet::from("198.18.0.0/15")};
    put(service);
    put(test_slice(i, {at("10.244.2.3", "here")}));
  }
  EXPECT_EQ(rules(), without);
  EXPECT_EQ(zone.host.frontends().size(), 40U);
}

TEST_F(ServicesTest, HintsCountOnlyWhenEveryEndpointHasThem) {
  Endpoint near = at("10.244.3.3");
  Endpoint far = at("10.244.4.3");
  near.for_zones = std::vector<Symbol>{"a"};
  EXPECT_EQ(backends_for({near, far}), "10.244.3.3:8080,10.244.4.3:8080");
  far.for_zones = std::vector<Symbol>{"b"};
  EXPECT_EQ(backends_for({near, far}), "10.244.3.3:8080");
  EXPECT_EQ(backends_for({far}), "10.244.4.3:8080");
  near.for_nodes = std::vector<Symbol>{"there"};
  far.for_nodes = std::vector<Symbol>{"here"};
  EXPECT_EQ(backends_for({near, far}), "10.244.4.3:8080");
}

TEST_F(ServicesTest, OnlyUdpFlowsEndWithTheirBackend) {
  for (const Protocol protocol : {Protocol::tcp, Protocol::udp, Protocol::sctp}) {
    put(test_service(1, protocol));
    put(test_slice(1, {at("10.244.3.3")}, protocol));
    EXPECT_EQ(balancer(std::string(protocol_name(protocol)) + "_cluster")["protocol"].text(),
              protocol_name(protocol));
    flushed.clear();
    put(test_slice(1, {at("10.244.3.4")}, protocol));
    zone.compile();
    EXPECT_EQ(!flushed.empty(), protocol == Protocol::udp);
  }
}

TEST_F(ServicesTest, AffinityIsCutToWhatOvnCanHold) {
  Service service = test_service(1);
  service.affinity_seconds = 86400;
  put(service);
  EXPECT_EQ(balancer("tcp_cluster")["options"].text_at("affinity_timeout"), "65535");
}

// nftables refuses a whole table for a key that stands twice, or for ranges that overlap.
TEST_F(ServicesTest, ClashingEntriesAndRangesReachTheHostOnce) {
  Service first = test_service(1);
  Service second = test_service(2);
  second.load_balancer_ips = first.external_ips = first.load_balancer_ips;
  first.source_ranges = {Subnet::from("10.1.0.0/16"), Subnet::from("10.0.0.0/8"), Subnet::from("10.0.0.0/8"),
                         Subnet::from("fd00::/8")};
  put(first);
  put(second);
  zone.compile();
  const auto frontends = zone.host.frontends();
  ASSERT_EQ(frontends.size(), 3U);
  EXPECT_EQ(frontends[0]->target.str(), "10.96.0.1:80");
  EXPECT_EQ(frontends[0]->allowed_sources, std::vector{Subnet::from("10.0.0.0/8")});
}

}  // namespace
}  // namespace ovenbird::network
