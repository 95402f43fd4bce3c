#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(GatewayBridge, TheLongestOfTheHostsRoutesSaysWhoForwards) {
  host::Uplink uplink = test_uplink();
  uplink.routes = {{Subnet::from("0.0.0.0/0"), true},
                   {Subnet::from("198.18.0.0/16"), false},
                   {Subnet::from("198.18.128.0/17"), true}};
  TestZone test(test_config(), uplink);
  test.sync();
  const std::string flows = test.flows();
  EXPECT_THAT(flows, HasSubstr("nw_src=192.0.2.2,nw_dst=198.18.0.0/17 "));
  EXPECT_THAT(flows, Not(HasSubstr("198.18.128.0")));
  EXPECT_THAT(flows, Not(HasSubstr("198.18.0.0/16")));
}

TEST(GatewayBridge, InRoutedModeItHasNoNic) {
  for (const GatewayMode mode : {GatewayMode::routed, GatewayMode::shared}) {
    TestZone test(test_config(mode));
    test.sync();
    EXPECT_EQ(test.vswitch.find(ovsdb::RowId::of("uplink", ovs::kPort, "eth0").uuid) != nullptr,
              mode == GatewayMode::shared);
  }
}

}  // namespace
}  // namespace ovenbird::network
