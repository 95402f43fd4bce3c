#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/json.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::HasSubstr;

template <class View>
View read(std::string_view text) {
  View view;
  kube::Head head;
  JsonParser().parse(text, [&](JsonValue object) { view = View::read(object, head); });
  return view;
}

template <class View>
View with_annotations(const kube::Annotations& annotations) {
  json::object values;
  for (const auto& [name, value] : annotations) values[name] = value;
  return read<View>(
      json::serialize(json::object{{"metadata", {{"uid", "api-uid"}, {"annotations", values}}}}));
}

TEST(Views, NodeAnnotationsReadBackAsTheyWereWritten) {
  NodeAllocation allocation = test_node("here", 7).allocation;
  allocation.transit_addresses = {Subnet::from("100.88.0.7/16"), Subnet::from("fd97::7/64")};
  const kube::Annotations own =
      agent_annotations({}, test_config(), test_uplink(), "chassis-1", {Subnet::from("192.0.2.0/24")});
  kube::Annotations all = allocation_annotations({}, allocation);
  EXPECT_EQ(all["k8s.ovn.org/node-subnets"], R"({"default":["10.244.7.0/24","fd00:244:0:7::/64"]})");
  all.insert(own.begin(), own.end());
  all["unrelated"] = "{";

  const auto node = with_annotations<Node>(all);
  EXPECT_EQ(node.allocation, allocation);
  EXPECT_EQ(node.chassis, "chassis-1");
  EXPECT_EQ(node.unreachable_networks, std::vector{Subnet::from("192.0.2.0/24")});
  EXPECT_EQ(node.encap_ips, std::vector{test_config().encap_ip});
  EXPECT_EQ(node.agent_annotations_digest, digest(own));
  EXPECT_EQ(node.problem, "");
}

TEST(Views, TheOlderSingleValueFormsAreRead) {
  EXPECT_EQ(with_annotations<Node>({{"k8s.ovn.org/node-subnets", R"({"default":"10.244.1.0/24"})"}})
                .allocation.subnets,
            std::vector{Subnet::from("10.244.1.0/24")});
  const auto pod = with_annotations<Pod>(
      {{"k8s.ovn.org/pod-networks",
        R"({"default":{"ip_address":"10.244.1.5/24","mac_address":"0A:58:0A:F4:01:05"}})"}});
  EXPECT_EQ(pod.annotated.at("default").mac.str(), "0a:58:0a:f4:01:05");
}

TEST(Views, AMalformedAnnotationIsNamedAndNotUsed) {
  const std::string deep = R"({"default":)" + std::string(100000, '[');
  for (const std::string& value : {std::string("{"), std::string("[]"), std::string(R"({"default":[7]})"),
                                   deep, std::string(R"({"default":["10.0.0.0/24","10.0.1.0/24"]})")}) {
    const auto node = with_annotations<Node>({{"k8s.ovn.org/node-subnets", value}});
    EXPECT_THAT(node.problem, HasSubstr("k8s.ovn.org/node-subnets is malformed"));
    EXPECT_TRUE(node.allocation.subnets.empty());
  }
  EXPECT_THAT(with_annotations<Node>({{"k8s.ovn.org/node-id", "1"}}).problem, HasSubstr("from 2 to 32767"));
  EXPECT_EQ(with_annotations<Node>({{"k8s.ovn.org/node-chassis-id", "one,other"}}).chassis, "");
  EXPECT_TRUE(
      with_annotations<Node>({{"k8s.ovn.org/node-encap-ips", R"(["192.0.2.1\" || 1"])"}}).encap_ips.empty());
}

TEST(Views, APodsAnnotationReadsBackAndAMirrorPodGoesByItsHash) {
  const PodAddresses held{*Mac::parse("0a:58:0a:f4:02:03"),
                          {Subnet::from("10.244.2.3/24"), Subnet::from("fd00:244:0:2::3/64")}};
  const NodeConfig config = test_config();
  const auto pod = with_annotations<Pod>(
      pod_annotations({}, {{{kDefaultNetwork, "eth0", held, pod_routes(LocalNode{&config}, held)}}}));
  EXPECT_EQ(pod.annotated.at("default"), held);
  EXPECT_EQ(pod.runtime_uid, "api-uid");
  EXPECT_EQ(with_annotations<Pod>({{"kubernetes.io/config.mirror", "0123abcd"}}).runtime_uid, "0123abcd");
}

TEST(Views, WritingOneNetworksEntryKeepsTheOthers) {
  const std::string blue = R"("shop/blue":{"mac_address":"02:00:00:00:00:01","future":[1]})";
  const std::string before = R"({"default":7,)" + blue + "}";
  const auto node = with_annotations<Node>(
      {{"k8s.ovn.org/node-subnets", before}, {"k8s.ovn.org/l3-gateway-config", before}});
  const PodAddresses assigned{*Mac::parse("0a:58:0a:f4:02:03"), {Subnet::from("10.244.2.3/24")}};
  const kube::Annotations own = agent_annotations(node, test_config(), test_uplink(), "chassis", {});
  const kube::Annotations pod = pod_annotations(with_annotations<Pod>({{kPodNetworks, before}}),
                                                {{{kDefaultNetwork, "eth0", assigned}}});

  EXPECT_THAT(allocation_annotations(node, test_node("here", 2).allocation).at("k8s.ovn.org/node-subnets"),
              HasSubstr(blue));
  EXPECT_THAT(own.at("k8s.ovn.org/l3-gateway-config"), HasSubstr(blue));
  EXPECT_THAT(pod.at(kPodNetworks), HasSubstr(blue));
  // What was written needs no second write, although the other network's entry has no address.
  EXPECT_EQ(agent_annotations(with_annotations<Node>(own), test_config(), test_uplink(), "chassis", {}), own);
  EXPECT_EQ(with_annotations<Pod>(pod).annotated.at(kDefaultNetwork), assigned);
  EXPECT_EQ(with_annotations<Pod>(pod).problem, "");
}

TEST(Views, OnlyContainersThatKeepRunningHaveHostPorts) {
  const auto pod = read<Pod>(R"({"spec":{"initContainers":[{"ports":[{"hostPort":1,"containerPort":80}]},
      {"ports":[{"hostPort":2,"containerPort":80}],"restartPolicy":"Always"}],
      "containers":[{"ports":[{"containerPort":80},{"hostPort":3,"containerPort":80,"protocol":"SCTP"}]}]}})");
  ASSERT_EQ(pod.host_ports.size(), 2U);
  EXPECT_EQ(pod.host_ports[0].host_port, 2);
  EXPECT_EQ(pod.host_ports[1].protocol, Protocol::sctp);
  EXPECT_FALSE(read<Pod>(R"({"spec":{"hostNetwork":true}})").needs_port);
  EXPECT_FALSE(read<Pod>(R"({"status":{"phase":"Succeeded"}})").needs_port);
}

TEST(Views, AServiceLosesOnlyItsBadAddressesAndStaysClosed) {
  const auto service =
      read<Service>(R"({"spec":{"clusterIPs":["10.96.0.1"],"loadBalancerSourceRanges":["010.0.0.0/8"]},
      "status":{"loadBalancer":{"ingress":[{"hostname":"lb"},{"ip":"127.0.0.1"},{"ipMode":"Proxy","ip":"192.0.2.8"},{"ip":"192.0.2.9"}]}}})");
  EXPECT_EQ(service.load_balancer_ips, std::vector{IpAddress::from("192.0.2.9")});
  EXPECT_EQ(service.source_ranges, std::vector<Subnet>());
  EXPECT_THAT(service.problem, HasSubstr("127.0.0.1"));
}

TEST(Views, AnEndpointWithoutConditionsIsReady) {
  const auto slice = read<EndpointSlice>(
      R"({"ports":null,"endpoints":[{"addresses":["10.0.0.1","10.0.0.2"],"conditions":{"ready":null}},{"addresses":["db.example"]}]})");
  EXPECT_EQ(slice.endpoints, std::vector{Endpoint{.address = IpAddress::from("10.0.0.1")}});
}

}  // namespace
}  // namespace ovenbird::network
