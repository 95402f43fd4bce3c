#include "node/cni/sandbox_files.hpp"

#include <gtest/gtest.h>

#include <filesystem>

#include "base/files.hpp"
#include "cni/protocol.hpp"

namespace ovenbird::node {
namespace {

// Pods that run through an upgrade were set up by the release before it.
TEST(SandboxFiles, Format1StaysReadable) {
  EXPECT_EQ(cni::veth_name("abc", "eth0"), "ovb-9de51a3e97b");
  std::string folder = testing::TempDir() + "sandboxes-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  replace_file(
      folder + "/ovb-1.json",
      R"({"format":1,"network":"ovenbird","containerID":"abc","interface":"eth0","mac":"0a:58:0a:f4:02:03",
                   "pod":{"namespace":"shop","name":"web","uid":"u1"},"addresses":["10.244.2.3/24"]})",
      0600);
  replace_file(folder + "/ovb-2.json", "{", 0600);
  const network::Sandbox expected{
      "ovb-1",
      "ovenbird",
      "abc",
      "eth0",
      network::Attachment::primary({"shop", "web"}),
      {"u1", {*Mac::parse("0a:58:0a:f4:02:03"), {Subnet::from("10.244.2.3/24")}}}};
  const SandboxFiles files(folder);
  EXPECT_EQ(files.load(), std::vector{expected});
  files.remove("ovb-1");
  EXPECT_TRUE(files.load().empty());
  files.save(expected);
  EXPECT_EQ(files.load(), std::vector{expected});
  std::filesystem::remove_all(folder);
}

TEST(SandboxFiles, ASecondaryInterfaceHasFormat2) {
  std::string folder = testing::TempDir() + "sandboxes-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const char* text =
      R"({"format":2,"network":"ovenbird","containerID":"abc","interface":"net1","mac":"02:00:00:00:00:01","addresses":[],
          "pod":{"namespace":"shop","name":"web","uid":"u1"},"secondary":{"network":"blue.1","port":"shop_web_1"}})";
  replace_file(folder + "/ovb-1.json", text, 0600);
  const SandboxFiles files(folder);
  const network::Sandbox read = files.load().at(0);
  EXPECT_EQ(read.attachment, (network::Attachment{{"shop", "web"}, "blue.1", "net1"}));
  EXPECT_EQ(read.port_name(), "shop_web_1");
  files.save(read);
  EXPECT_EQ(parse_value(read_file(folder + "/ovb-1.json")), parse_value(text));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace ovenbird::node
