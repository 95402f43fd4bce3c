#include <gmock/gmock.h>

#include "network/api/multi_network_policy.hpp"
#include "network/api/network_config.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string summary_of(std::string_view annotation) {
  return join(parse_interface_requests(annotation, "shop"), " ",
              [](const InterfaceRequest& each) { return each.definition.str() + "@" + each.interface; });
}

TEST(InterfaceRequests, BothFormsReadAsPeopleWriteThem) {
  for (const char* text : {"a,other/b@data,a", " a , other/b @ data ,\r\n a,\n",
                           R"( [{"name": "a"}, {"name": "b", "namespace": "other", "interface": "data"},
                                {"name": "a", "cni-args": {"x": 1}, "ips": null}])"})
    EXPECT_EQ(summary_of(text), "shop/a@net1 other/b@data shop/a@net3") << text;
  for (const char* text : {" ", "[]"}) EXPECT_EQ(summary_of(text), "");
}

TEST(InterfaceRequests, WhatIsMalformedIsNamed) {
  for (const auto& [text, cause] : std::map<std::string, const char*>{
           {"a/b/c", "not the name of an object"},
           {"../a", "not the name of an object"},
           {"a@net2,b", "two interfaces would have the name net2"},
           {"a@an-interface-too-long", "up to 15"},
           {R"({"name": "a"})", "has to be a list"},
           {R"([{"name": "a", "mac": "01:00:5e:00:00:01"}])", "not a unicast MAC"},
           {R"([{"name": "a", "ips": ["10.0.0.1\" || 1"]}])", "10.0.0.1"},
           {R"([{"name": "a", "ips": ["0.0.0.0/0"]}])", "cannot have the address"},
           {join(std::vector<std::string>(129, "a"), ","), "more than 128"}})
    EXPECT_THAT([&text = text] { summary_of(text); }, ThrowsMessage<Error>(HasSubstr(cause))) << text;
}

std::optional<NetworkConfig> config_with(std::string_view fields) {
  return NetworkConfig::parse(
      fmt::format(R"({{"type": "ovn-k8s-cni-overlay", "name": "blue", "netAttachDefName": "shop/a", {}}})",
                  fields),
      {"shop", "a"});
}

TEST(NetworkConfig, ReadsEachTopology) {
  EXPECT_EQ(
      join(config_with(R"("topology": "layer3", "subnets": "fd00::/48, 10.1.0.0/16/26")")->network.subnets,
           " "),
      "10.1.0.0/16/26 fd00::/48/64");
  const NetworkConfig local =
      *config_with(R"("topology": "localnet", "vlanID": 33, "mtu": 9000, "ipam": {})");
  EXPECT_EQ(std::tuple(local.network.physical_network.str(), local.network.vlan, local.mtu),
            std::tuple("blue", 33, 9000));
  const auto listed = NetworkConfig::parse(
      R"({"name": "red", "plugins": [{"type": "ovn-k8s-cni-overlay", "topology": "layer2", "netAttachDefName": "shop/a"}]})",
      {"shop", "a"});
  EXPECT_EQ(listed->network.name, "red");
  for (const char* foreign : {"", R"({"type": "macvlan", "name": "ovn-k8s-cni-overlay"})"})
    EXPECT_FALSE(NetworkConfig::parse(foreign, {"shop", "a"}));
}

TEST(NetworkConfig, WhatCannotWorkIsNamed) {
  for (const auto& [fields, cause] : std::map<std::string, const char*>{
           {R"("topology": "layer2", "role": "primary")", "only secondary"},
           {R"("topology": "layer4")", "none of layer2"},
           {R"("topology": "layer3")", "needs subnets"},
           {R"("topology": "layer2", "subnets": "10.0.0.0/24,10.1.0.0/24")", "two IPv4"},
           {R"("topology": "layer2", "subnets": ["10.0.0.0/24"])", "subnets is not a string"},
           {R"("topology": "layer2", "subnets": "fd00::/64", "mtu": 1000)", "from 1280"},
           {R"("topology": "layer2", "subnets": "10.0.0.0/24", "excludeSubnets": "10.1.0.0/30")",
            "none of its subnets"},
           {R"("topology": "layer2", "allowPersistentIPs": true)", "needs subnets"},
           {R"("topology": "layer2", "ipam": {"type": "dhcp"})", "give subnets"},
           {R"("topology": "localnet", "vlanID": "33")", "vlanID is not a number"},
           {R"("topology": "local\u006eet")", "without escapes"}})
    EXPECT_THAT([&fields = fields] { config_with(fields); }, ThrowsMessage<Error>(HasSubstr(cause)))
        << fields;
}

TEST(NetworkStatus, KeepsWhatMultusHasWritten) {
  const std::array<AnnotatedInterface, 2> interfaces = {
      {{kDefaultNetwork, "eth0", {*Mac::parse("0a:58:0a:f4:02:03"), {Subnet::from("10.244.2.3/24")}}},
       {"shop/blue", "net2", {*Mac::parse("02:00:00:00:00:01")}}}};
  Pod pod{.network_status =
              R"([{"name": "shop/macvlan", "interface": "net1"}, {"interface": "net2", "mac": "forged"}])"};
  for (const auto& [name, value] : pod_annotations(pod, interfaces)) read_pod_annotation(name, value, pod);
  EXPECT_EQ(parse_value(pod.network_status), parse_value(R"([{"name": "shop/macvlan", "interface": "net1"},
      {"name": "shop/blue", "interface": "net2", "mac": "02:00:00:00:00:01", "dns": {}},
      {"name": "ovenbird", "interface": "eth0", "ips": ["10.244.2.3"], "mac": "0a:58:0a:f4:02:03", "default": true, "dns": {}}])"));
  EXPECT_THAT(pod_annotations(pod, interfaces), testing::IsEmpty());
}

}  // namespace
}  // namespace ovenbird::network
