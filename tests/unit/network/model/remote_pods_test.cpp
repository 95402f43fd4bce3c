#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class RemotePodsTest : public testing::Test, protected TestZone {
 protected:
  RemotePodsTest() : TestZone(test_config()) {
    all_pods.close();
    put(Namespace{{.name = "shop"}, {{"team", "a"}}});
    put(Namespace{{.name = "bank"}, {{"team", "b"}}});
    put(test_pod("web"));
  }

  void admit(const std::string& peers, const std::string& subjects = "{}") {
    put(test_policy(fmt::format(R"({{"podSelector":{},"ingress":[{{"from":[{}]}}]}})", subjects, peers)));
  }

  // Each as NAMESPACE:LABELS.
  std::vector<std::string> scopes() {
    zone.compile();
    return transformed(zone.remote_pods.scopes(),
                       [](const PodScope& each) { return each.name_space.str() + ":" + each.labels.str(); });
  }

  static RemotePod pod_at(const std::string& name, const char* address) {
    return {{"shop", name}, {}, {IpAddress::from(address)}};
  }

  std::vector<std::string> known() const {
    return transformed(zone.remote_pods.peek(), [](const auto& each) {
      return each.first.name + " " + join(each.second.addresses(), ",");
    });
  }
};

TEST_F(RemotePodsTest, AreNeededOnlyAsPeersOfThisNodesPods) {
  sync();
  EXPECT_THAT(scopes(), IsEmpty());
  admit(R"({"podSelector":{}})", R"({"matchLabels":{"app":"elsewhere"}})");
  EXPECT_THAT(scopes(), IsEmpty());
  admit(R"({"ipBlock":{"cidr":"192.0.2.0/24"}})");
  EXPECT_THAT(scopes(), IsEmpty());

  admit(R"({"podSelector":{"matchLabels":{"app":"db"}}},{"namespaceSelector":{"matchLabels":{"team":"b"}}},
           {"namespaceSelector":{},"podSelector":{"matchLabels":{"app":"dns"}}})");
  EXPECT_THAT(scopes(), ElementsAre(":app=dns", "bank:", "shop:app=db"));
  put(Namespace{{.name = "shop"}, {{"team", "b"}}});
  EXPECT_THAT(scopes(), ElementsAre(":app=dns", "bank:", "shop:"));
  store<Pod>().erase({"shop", "web"});
  EXPECT_THAT(scopes(), IsEmpty());
}

TEST_F(RemotePodsTest, AreNeededOnlyByTheHolderOfTheirEgressIp) {
  sync();
  const auto give_to = [&](const char* node) {
    put(parse_view<EgressIp>(fmt::format(
        R"({{"metadata":{{"name":"e"}},"status":{{"items":[{{"node":"{}","egressIP":"192.0.2.100"}}]}},
             "spec":{{"egressIPs":["192.0.2.100"],"namespaceSelector":{{"matchLabels":{{"team":"b"}}}}}}}})",
        node)));
  };
  give_to("here");
  EXPECT_THAT(scopes(), ElementsAre("bank:"));
  give_to("there");
  EXPECT_THAT(scopes(), IsEmpty());
}

TEST_F(RemotePodsTest, TooManyScopesBecomeWiderOnes) {
  sync();
  const auto app = [](std::size_t i) {
    return fmt::format(R"({{"podSelector":{{"matchLabels":{{"app":"{}"}}}}}})", i);
  };
  admit(join(std::views::iota(std::size_t{0}, kMaxPodScopes + 1), ",", app));
  EXPECT_THAT(scopes(), ElementsAre("shop:"));
  admit(app(1));
  EXPECT_THAT(scopes(), ElementsAre("shop:app=1"));

  for (std::size_t i = 0; i <= kMaxPodScopes; ++i)
    put(Namespace{{.name = std::to_string(i)}, {{"team", "c"}}});
  admit(R"({"namespaceSelector":{"matchLabels":{"team":"c"}},"podSelector":{"matchLabels":{"app":"db"}}})");
  EXPECT_THAT(scopes(), ElementsAre(":app=db"));
  admit(R"({"namespaceSelector":{"matchLabels":{"team":"c"}}})");
  EXPECT_THAT(scopes(), ElementsAre(":"));
}

TEST_F(RemotePodsTest, OneWholeNamespaceTooManyNeedsAllPods) {
  for (std::size_t at = 1; at < kMaxPodScopes; ++at)
    put(Namespace{{.name = fmt::format("branch-{}", at)}, {{"team", "b"}}});
  sync();
  admit(R"({"namespaceSelector":{"matchLabels":{"team":"b"}}})");
  EXPECT_EQ(scopes().size(), kMaxPodScopes);
  put(Namespace{{.name = "last"}, {{"team", "b"}}});
  EXPECT_THAT(scopes(), ElementsAre(":"));
}

TEST_F(RemotePodsTest, ScopesThatMayHaveTheSamePodsBecomeOne) {
  sync();
  const auto admit_each = [&](int count, const char* test) {
    admit(join(std::views::iota(0, count), ",", [&](int i) {
      return fmt::format(R"({{"namespaceSelector":{{}},"podSelector":{{"matchExpressions":[{}]}}}})",
                         fmt::format(fmt::runtime(test), i));
    }));
  };
  admit_each(100, R"({{"key":"app","operator":"In","values":["{}"]}})");
  EXPECT_EQ(scopes().size(), 100);
  admit_each(17, R"({{"key":"k{}","operator":"In","values":["yes"]}})");
  EXPECT_THAT(scopes(), ElementsAre(":"));
  admit_each(4, R"({{"key":"k{}","operator":"DoesNotExist"}})");
  EXPECT_EQ(scopes().size(), 4);
  admit_each(5, R"({{"key":"k{}","operator":"DoesNotExist"}})");
  EXPECT_THAT(scopes(), ElementsAre(":"));
}

TEST_F(RemotePodsTest, AUdpBackendThatGoesWhileTheyAreListedIsFlushed) {
  const auto serve_by = [&](const char* backend) {
    const std::vector<ServicePort> ports{{"dns", Protocol::udp, 53}};
    put(Service{.key = {"shop", "dns"}, .cluster_ips = {IpAddress::from("10.96.0.10")}, .ports = ports});
    put(EndpointSlice{{"shop", "dns"}, "dns", ports, {{.address = IpAddress::from(backend)}}});
  };
  admit(R"({"podSelector":{}})");
  serve_by("10.244.3.3");
  sync();
  EXPECT_THAT(flushed, IsEmpty());
  serve_by("10.244.3.4");
  zone.compile();
  ASSERT_TRUE(zone.is_starting());
  EXPECT_EQ(flushed.size(), 1);
}

TEST_F(RemotePodsTest, ALabelThatARequestCannotCarryIsMatchedHere) {
  sync();
  for (const char* label : {R"("a,b":"c")", R"("a":"b,c=d")", R"("a":"")", R"("in":"b")", R"("A.b/c":"d")"}) {
    admit(fmt::format(R"({{"podSelector":{{"matchLabels":{{"x.io/y":"z",{}}}}}}})", label));
    EXPECT_THAT(scopes(), ElementsAre("shop:x.io/y=z")) << label;
  }
}

TEST_F(RemotePodsTest, TheZoneStartsOnceTheyAreListed) {
  admit(R"({"podSelector":{}})");
  sync();
  EXPECT_EQ(zone.node(), nullptr);
  PodFeed other(zone.remote_pods, {"bank"});
  list(other);
  zone.compile();
  EXPECT_EQ(zone.node(), nullptr);
  PodFeed own(zone.remote_pods, {"shop"});
  list(own);
  zone.compile();
  EXPECT_NE(zone.node(), nullptr);
}

TEST_F(RemotePodsTest, APodStaysWhileAnyFeedHasIt) {
  PodFeed first(zone.remote_pods, {"shop"});
  PodFeed second(zone.remote_pods, {});
  list(first, {pod_at("a", "10.244.3.3"), pod_at("b", "10.244.3.4"), pod_at("c", "10.244.3.5")});
  list(second, {pod_at("a", "10.244.3.3"), pod_at("b", "10.244.3.4")});
  second.put(pod_at("a", "10.244.3.9"));
  first.erase({"shop", "b"});
  EXPECT_THAT(known(), ElementsAre("a 10.244.3.3", "b 10.244.3.4", "c 10.244.3.5"));
  EXPECT_EQ(first.size(), 2);
  first.close();
  EXPECT_THAT(known(), ElementsAre("a 10.244.3.9", "b 10.244.3.4"));

  second.begin_list();
  second.keep({"shop", "b"});
  second.end_list();
  EXPECT_THAT(known(), ElementsAre("b 10.244.3.4"));
  EXPECT_EQ(second.size(), 1);
}

}  // namespace
}  // namespace ovenbird::network
