#include "cluster/policy_status.hpp"

#include <gtest/gtest.h>

#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"

namespace ovenbird::cluster {
namespace {

TEST(PolicyStatus, ItIsWrittenOnceAndReplacesWhatOvnKubernetesLeft) {
  const json::object other{{"type", "Audited"}, {"status", "True"}};
  PolicyState policy{.generation = 3};
  policy.status["conditions"] =
      json::array{other, json::object{{"type", "Ready-In-Zone-old"}, {"status", "True"}}};
  const auto patch = [&](const std::map<std::string, std::string>& failures, const char* now) {
    return status_patch(network::kAdminNetworkPolicies, policy, failures, now);
  };
  policy.status = patch({}, "monday");
  ASSERT_EQ(find_array(policy.status, {"conditions"}).size(), 2);
  EXPECT_EQ(find_array(policy.status, {"conditions"})[1], other);
  EXPECT_TRUE(patch({}, "tuesday").empty());

  std::map<std::string, std::string> everywhere;
  for (int node = 0; node < 5000; ++node) everywhere[std::to_string(node)] = "it is too large";
  policy.status = patch(everywhere, "tuesday");
  const json::array& conditions = find_array(policy.status, {"conditions"});
  EXPECT_EQ(conditions.size(), 22);
  EXPECT_EQ(conditions[0].at("message"), "On 5000 of the nodes, such as 0, it is too large");
  EXPECT_EQ(conditions[0].at("lastTransitionTime"), "tuesday");
}

TEST(PolicyStatus, AFirewallThatWorksNeedsNoMessage) {
  const PolicyState firewall{.status = {{"status", "EgressFirewall Rules applied"}}};
  EXPECT_TRUE(status_patch(network::kEgressFirewalls, firewall, {}, "").empty());
}

}  // namespace
}  // namespace ovenbird::cluster
