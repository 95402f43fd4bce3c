#include "cni/protocol.hpp"

#include <gmock/gmock.h>

#include "node/cni/result.hpp"

namespace ovenbird::cni {
namespace {

json::object envelope(const char* command, const char* version = "1.1.0") {
  return {{"env",
           {{"CNI_COMMAND", command},
            {"CNI_CONTAINERID", "abc"},
            {"CNI_NETNS", "/run/netns/abc"},
            {"CNI_IFNAME", "eth0"},
            {"CNI_ARGS", "IgnoreUnknown=1;K8S_POD_NAMESPACE=shop;K8S_POD_NAME=web;K8S_POD_UID=u1"}}},
          {"config", {{"cniVersion", version}, {"name", "ovenbird"}}}};
}

json::object with(json::object call, const char* part, const char* key, json::value value) {
  call[part].as_object()[key] = std::move(value);
  return call;
}

int code_of(const json::object& call) {
  try {
    parse_request(call);
    return 0;
  } catch (const Failure& failure) {
    return static_cast<int>(failure.code);
  }
}

TEST(CniProtocol, EachMistakeGetsTheSpecificationsCode) {
  EXPECT_EQ(code_of(envelope("ADD", "0.4.0")), 0);
  EXPECT_EQ(code_of(envelope("ADD", "0.2.0")), 1);
  EXPECT_EQ(code_of(envelope("STATUS", "1.0.0")), 1);
  EXPECT_EQ(code_of(envelope("PLUG")), 4);
  for (const char* variable : {"CNI_CONTAINERID", "CNI_NETNS", "CNI_IFNAME", "CNI_ARGS"}) {
    EXPECT_EQ(code_of(with(envelope("ADD"), "env", variable, "")), 4) << variable;
  }
  EXPECT_EQ(code_of(with(envelope("ADD"), "env", "CNI_CONTAINERID", "../x")), 4);
  EXPECT_EQ(code_of(with(envelope("ADD"), "env", "CNI_IFNAME", "a-name-that-is-too-long")), 4);
  EXPECT_EQ(code_of(with(envelope("ADD"), "env", "CNI_ARGS", "K8S_POD_NAMESPACE=a;K8S_POD_NAME=b\" || 1")),
            4);
  EXPECT_EQ(code_of(with(envelope("ADD"), "config", "name", 7)), 7);
  EXPECT_EQ(code_of(envelope("CHECK")), 7);
}

TEST(CniProtocol, DelNeedsNeitherANamespaceNorAPod) {
  EXPECT_EQ(code_of(with(with(envelope("DEL"), "env", "CNI_NETNS", ""), "env", "CNI_ARGS", "")), 0);
}

TEST(CniProtocol, GcTellsAnEmptyListFromAMissingOne) {
  EXPECT_EQ(code_of(envelope("GC")), 7);
  EXPECT_EQ(code_of(with(envelope("GC"), "config", "cni.dev/valid-attachments", nullptr)), 0);
  const json::array keep(1, json::object{{"containerID", "abc"}, {"ifname", "eth0"}});
  EXPECT_THAT(parse_request(with(envelope("GC"), "config", "cni.dev/valid-attachments", keep)).valid_veths,
              testing::ElementsAre(veth_name("abc", "eth0")));
}

TEST(CniProtocol, TheResultHasItsVersionsShapeAndKeepsAnEarlierOne) {
  const host::PodLink link{.host_name = "ovb-1",
                           .pod_name = "eth0",
                           .mtu = 1400,
                           .addresses = {Subnet::from("10.244.2.3/24")},
                           .routes = {{Subnet::everything(Family::v4), IpAddress::from("10.244.2.1")}}};
  EXPECT_EQ(node::add_result(parse_request(envelope("ADD", "0.4.0")), link, {})["ips"],
            parse_object(
                R"({"ips":[{"address":"10.244.2.3/24","gateway":"10.244.2.1","interface":1,"version":"4"}]})")
                ["ips"]);
  const json::object chained =
      with(envelope("ADD"), "config", "prevResult", parse_object(R"({"interfaces":[{"name":"lo"}]})"));
  const json::value result = node::add_result(parse_request(chained), link, {});
  EXPECT_EQ(result.at_pointer("/interfaces/0/name"), "lo");
  EXPECT_EQ(result.at_pointer("/interfaces/2/mtu"), 1400);
  EXPECT_EQ(result.at_pointer("/ips/0/interface").to_number<int>(), 2);
  EXPECT_FALSE(result.at_pointer("/ips/0").as_object().contains("version"));
}

}  // namespace
}  // namespace ovenbird::cni
