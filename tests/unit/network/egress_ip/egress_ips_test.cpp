#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

TEST(EgressIps, EachFamilyGoesWithTheFirstObjectThatListsIt) {
  TestZone live(test_config());
  live.put(test_pod("web"));
  live.put(Namespace{{.name = "shop"}});
  live.sync();
  const auto dropped = [&](const char* name) {
    live.zone.compile();
    std::string families;
    live.northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
      const auto& [owner, row] = *live.northbound.find(uuid);
      if (owner.str() == kEgressIpOwner.name({.name = name}) && &row.table() == &nb::kPolicy &&
          row["action"].text() == "drop")
        families += row["match"].text().contains("ip4.src") ? "4" : "6";
    });
    return families;
  };
  live.put(test_egress_ip("a", R"("egressIPs":["192.0.2.100"])"));
  EXPECT_EQ(dropped("a"), "4");
  live.put(test_egress_ip("b", R"("egressIPs":["2001:db8::100"])"));
  live.put(test_egress_ip("c", R"("egressIPs":["192.0.2.101","2001:db8::101"])"));
  EXPECT_EQ(dropped("b"), "6");
  EXPECT_EQ(dropped("c"), "");
  EXPECT_THAT(live.zone.requirements({"shop", "web"}).owners,
              ::testing::IsSupersetOf({"EgressIP/a", "EgressIP/b"}));
}

}  // namespace
}  // namespace ovenbird::network
