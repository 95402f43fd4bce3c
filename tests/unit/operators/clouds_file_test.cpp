#include "operators/neutron/pod_ports/clouds_file.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace ovenbird::operators::neutron {
namespace {

TEST(CloudsFile, ReadsAsHorizonAndEditorsSaveIt) {
  const json::value wanted = parse_value(R"({
      "identity": {"methods": ["password"], "password": {"user": {"name": "shop", "domain": {"name": "Default"}, "password": "0123"}}},
      "scope": {"project": {"id": "1e5"}}})");
  const std::string horizon =
      "\xEF\xBB\xBF# A comment\r\nclouds:\r\n  openstack:\r\n    auth:\r\n      auth_url: https://elsewhere.test/v3\r\n"
      "      username: \"shop\"\r\n      project_id: 1e5\r\n      project_name: \"shop\"\r\n      user_domain_name: \"Default\"\r\n";
  EXPECT_EQ(read_clouds_file(horizon + "      password: 0123\r\n", "", ""), wanted);
  EXPECT_EQ(read_clouds_file(horizon, "clouds: {openstack: {auth: {password: '0123'}}}", "openstack"),
            wanted);
  EXPECT_EQ(
      read_clouds_file("clouds: {a: {}, b: {auth_type: v3applicationcredential, auth: "
                       "{application_credential_id: i, application_credential_secret: s}}}",
                       "", "b"),
      parse_value(
          R"({"identity": {"methods": ["application_credential"], "application_credential": {"secret": "s", "id": "i"}}})"));
}

TEST(CloudsFile, AnErrorNamesTheCauseAndNoValue) {
  for (const auto& [text, cause] : std::map<std::string, const char*>{
           {"", "no cloud"},
           {"hunter2", "no cloud"},
           {"clouds: {a: hunter2}", "no settings"},
           {"clouds: {a: {}, b: {}}", "has 2 clouds"},
           {"clouds:\n  a:\n    auth: {password: \"\\hunter2\"}", "at line 3"},
           {"clouds: {a: {auth: {username: hunter2, project_id: p}}}", "Horizon leaves out"},
           {"clouds: {a: {auth: {username: u, password: hunter2}}}", "project_name"},
           {"clouds: {a: {auth_type: hunter2}}", "neither password"},
           {std::string(5000, '['), "not valid YAML"},
           {std::string(300'000, ' '), "larger than"}}) {
    EXPECT_THAT([&text = text] { read_clouds_file(text, "", ""); },
                testing::ThrowsMessage<Error>(
                    testing::AllOf(testing::HasSubstr(cause), testing::Not(testing::HasSubstr("hunter")))));
  }
}

}  // namespace
}  // namespace ovenbird::operators::neutron
