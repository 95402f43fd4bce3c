#include <gmock/gmock.h>

#include "unit/network/port_blocks.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// The example in docs/internals/adding-a-feature.md.
TEST(Feature, OneThatIsAddedFollowsItsObjectsAndThePods) {
  TestZone test(test_config());
  test.zone.add<PortBlocks>();
  test.sync();
  const auto matches = [&] {
    test.zone.compile();
    std::set<std::string> found;
    test.northbound.visit_rows([&](const ovsdb::Uuid& uuid) {
      const auto& [owner, row] = *test.northbound.find(uuid);
      if (owner == "PortBlock/shop/smtp" && &row.table() == &nb::kAcl)
        found.emplace(row["match"].text().substr(row["match"].text().find("&&")));
    });
    return found;
  };

  test.put(parse_view<PortBlock>(R"({"metadata":{"namespace":"shop","name":"smtp"},"spec":{"port":25}})"));
  EXPECT_THAT(matches(), IsEmpty());
  test.put(test_pod("web"));
  EXPECT_THAT(matches(), ElementsAre("&& ip4 && tcp.dst == 25", "&& ip6 && tcp.dst == 25"));
  EXPECT_TRUE(test.zone.requirements({"shop", "web"}).is_restricted);
  test.store<PortBlock>().erase({"shop", "smtp"});
  EXPECT_THAT(matches(), IsEmpty());
  EXPECT_FALSE(test.zone.requirements({"shop", "web"}).is_restricted);
}

// Thirty each of nodes, namespaces and Services, with 300 pods.
class SmallChange : public testing::Test, protected TestZone {
 protected:
  SmallChange() : TestZone(test_config()) {
    for (int i = 0; i < 30; ++i) {
      const std::string name = std::to_string(i);
      put(test_node("node" + name, 3 + i));
      put(Namespace{{.name = name}});
      put(Pod{.key = {name, "local"}, .uid = name, .runtime_uid = name});
      put(policy_in(name, "web"));
      put(Service{.key = {name, "web"},
                  .cluster_ips = {IpAddress::from("10.96.0.1").plus(i)},
                  .ports = {{.port = 80}}});
      for (int pod = 0; pod < 10; ++pod) put(remote_pod(i, pod, pod < 2 ? "web" : "other"));
    }
    sync();
  }

  static NetworkPolicy policy_in(const std::string& name_space, const char* app) {
    const PodSelection peers{name_space, {}, {{{"app", kube::Selector::Requirement::Operator::in, {app}}}}};
    return {.key = {name_space, "policy"},
            .ingress = std::vector{PolicyRule{{.any = false, .pods = {peers}}}}};
  }

  static RemotePod remote_pod(int name_space, int number, const char* app) {
    return {{std::to_string(name_space), std::to_string(number)},
            {{{"app", app}}},
            {IpAddress::from("10.244.3.3").plus(name_space, 8).plus(number)}};
  }

  // The owners that the change reruns. Stages that put out no rows must not run by the dozen either.
  std::set<std::string> rerun() {
    owners_run.clear();
    const std::size_t before = zone.engine.runs();
    zone.compile();
    EXPECT_LE(zone.engine.runs() - before, owners_run.size() + 10);
    return owners_run;
  }
};

TEST_F(SmallChange, RerunsOnlyTheOwnersThatReadIt) {
  put(remote_pod(7, 5, "web"));
  EXPECT_THAT(rerun(), ElementsAre("Selected/7/5"));

  put(EndpointSlice{{"7", "web-1"}, "web", {{.port = 8080}}, {{IpAddress::from("10.244.10.3")}}});
  EXPECT_THAT(rerun(), ElementsAre("Service/7/web"));

  put(test_node("node3", 40));
  EXPECT_THAT(rerun(), ElementsAre("Node/node3"));

  put(Pod{.key = {"7", "new"}, .uid = "new", .runtime_uid = "new"});
  EXPECT_THAT(rerun(), ElementsAre("Pod/7/new", "Policies/7", "Refused/7", "Selected/7/new"));

  Pod annotated = *zone.pods.peek({"7", "new"});
  for (const auto& [name, value] : unwritten.at(annotated.key)) read_pod_annotation(name, value, annotated);
  put(annotated);
  EXPECT_THAT(rerun(), IsEmpty());
  EXPECT_FALSE(unwritten.contains(annotated.key));

  start_sandbox({"7", "new"}, "ovb-new");
  EXPECT_THAT(rerun(), IsEmpty());

  put(policy_in("8", "none"));
  EXPECT_THAT(rerun(), ElementsAre("Peers/pods [app=none] in 8", "Peers/pods [app=web] in 8", "Policies/8",
                                   "Selected/8/0", "Selected/8/1"));

  host::Uplink uplink = zone.uplink.peek();
  uplink.routes[Subnet::from("198.18.0.0/16")] = false;
  zone.uplink.set(uplink);
  const std::uint64_t revision = zone.host.revision;
  EXPECT_THAT(rerun(), IsEmpty());
  EXPECT_GT(zone.host.revision, revision);
}

TEST_F(SmallChange, ANewHostAddressRerunsNoSelectorAndNoPolicy) {
  put(parse_view<EgressIp>(
      R"({"metadata":{"name":"all"},"spec":{"egressIPs":["192.0.2.100"],"namespaceSelector":{}}})"));
  zone.compile();
  EXPECT_TRUE(owners_run.contains("EgressIP/all"));

  host::Uplink uplink = zone.uplink.peek();
  uplink.host_addresses.push_back(Subnet::from("198.51.100.2/24"));
  zone.uplink.set(uplink);
  owners_run.clear();
  zone.compile();
  EXPECT_TRUE(owners_run.contains("Service/7/web"));
  EXPECT_THAT(owners_run, Not(Contains(AnyOf(StartsWith("Selected/"), StartsWith("Policies/")))));
}

}  // namespace
}  // namespace ovenbird::network
