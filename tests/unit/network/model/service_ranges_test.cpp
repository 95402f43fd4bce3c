#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::HasSubstr;

ServiceRanges ranges_of(const std::vector<const char*>& given, const std::vector<const char*>& in_cluster,
                        const host::Uplink& uplink = test_uplink()) {
  AddressPlan plan = test_config().plan;
  plan.service_subnets.clear();
  for (const char* range : given) plan.service_subnets.push_back(Subnet::from(range));
  kube::Store<ServiceCidr> cidrs;
  for (const char* range : in_cluster) cidrs.put({{.name = range}, {Subnet::from(range)}});
  return find_service_ranges(plan, uplink, cidrs.all());
}

TEST(ServiceRanges, ThoseGivenAndThoseOfTheClusterAreMerged) {
  const ServiceRanges found = ranges_of({"10.96.0.0/12"}, {"10.96.0.0/16", "fd00:96::/112", "10.200.0.0/24"});
  EXPECT_EQ(join(found.ranges, " "), "10.96.0.0/12 10.200.0.0/24 fd00:96::/112");
  EXPECT_EQ(found.problem, "");
}

TEST(ServiceRanges, KubeadmsIsTheLastResort) {
  EXPECT_EQ(join(ranges_of({}, {}).ranges, " "), "10.96.0.0/12");
  EXPECT_EQ(join(ranges_of({}, {"10.200.0.0/24"}).ranges, " "), "10.200.0.0/24");
}

TEST(ServiceRanges, NoneTakesAddressesFromPodsOrTheHostsNetworks) {
  const ServiceRanges found = ranges_of({}, {"192.0.2.0/23", "10.244.0.0/15"});
  EXPECT_EQ(join(found.ranges, " "), "10.245.0.0/16 192.0.3.0/24");
  EXPECT_THAT(found.problem, HasSubstr("192.0.2.0/23 overlaps 192.0.2.0/24"));
}

TEST(ServiceRanges, AClusterIpThatTheHostHoldsIsNeitherAHoleNorANodeAddress) {
  host::Uplink uplink = test_uplink();
  uplink.host_addresses.insert(uplink.host_addresses.begin(), Subnet::from("10.96.0.10/32"));
  EXPECT_EQ(join(ranges_of({}, {"10.96.0.0/16"}, uplink).ranges, " "), "10.96.0.0/16");
  TestZone test(test_config(), uplink);
  test.sync();
  EXPECT_EQ(join(test.zone.node()->host_addresses(Family::v4), " "), "192.0.2.2");
}

}  // namespace
}  // namespace ovenbird::network
