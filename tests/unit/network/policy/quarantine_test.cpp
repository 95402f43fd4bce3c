#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::IsEmpty;
using testing::UnorderedElementsAre;

class Quarantined : public testing::Test, protected TestZone {
 protected:
  Quarantined() : TestZone(test_config()) {
    put(Namespace{{.name = "shop"}});
    put(test_pod("web"));
    sync();
    start_sandbox({"shop", "web"}, "ovb-web");
  }

  void put_cluster_policy(const char* action) {
    put_policy(fmt::format(
        R"({{"kind":"ClusterNetworkPolicy","metadata":{{"name":"p"}},"spec":{{"tier":"Admin","priority":5,
             "subject":{{"namespaces":{{}}}},"egress":[{{"action":"{}","to":[{{"networks":["192.0.2.0/24"]}}]}}]}}}})",
        action));
  }

  void put_firewall() {
    put_policy(R"({"kind":"EgressFirewall","metadata":{"namespace":"shop","name":"default"},
                   "spec":{"egress":[{"type":"Deny","to":{"cidrSelector":"192.0.2.0/24"}}]}})");
  }

  // Each drop's direction and what it matches, without the port group.
  std::vector<std::string> drops_of(const std::string& owner) {
    zone.compile();
    return transformed(rows_of(owner, nb::kAcl), [](const ovsdb::Row* row) {
      EXPECT_EQ((*row)["action"].text(), "drop");
      const std::string_view match = (*row)["match"].text();
      return fmt::format("{} {}", (*row)["direction"].text(), match.substr(match.find("&&") + 3));
    });
  }
};

TEST_F(Quarantined, OnlyWhatRefusedRowsWouldRestrictIsClosed) {
  put_cluster_policy("Deny");
  put_firewall();
  EXPECT_THAT(drops_of("Refused/shop"), IsEmpty());
  zone.refused_owners.set({"EgressFirewall/shop"});
  EXPECT_THAT(drops_of("Refused/shop"), UnorderedElementsAre("from-lport ip4.dst == $outside_ip4",
                                                             "from-lport ip6.dst == $outside_ip6"));
  zone.refused_owners.set({"Cluster/ClusterNetworkPolicy/p"});
  EXPECT_THAT(drops_of("Refused/shop"), UnorderedElementsAre("from-lport ip"));
  put_cluster_policy("Accept");
  EXPECT_THAT(drops_of("Refused/shop"), IsEmpty());
}

TEST_F(Quarantined, AnOrphanIsCutOffOnlyIfARuleNeedsItsLabels) {
  put_firewall();
  store<Pod>().erase({"shop", "web"});
  EXPECT_THAT(drops_of("Policies/shop"), IsEmpty());
  put_cluster_policy("Deny");
  EXPECT_THAT(drops_of("Policies/shop"), UnorderedElementsAre("from-lport ip", "to-lport ip"));
  zone.refused_owners.set({"Policies/shop"});
  EXPECT_THAT(drops_of("Refused/shop"), UnorderedElementsAre("from-lport ip", "to-lport ip"));
}

}  // namespace
}  // namespace ovenbird::network
