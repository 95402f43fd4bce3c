#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

TEST(Bandwidth, IsAQuantityFromOneKilobitToOnePetabit) {
  const auto read = [](const char* text) {
    Pod pod;
    read_pod_annotation("kubernetes.io/egress-bandwidth", text, pod);
    EXPECT_EQ(pod.bandwidth.problem.empty(), pod.bandwidth.egress != 0) << text;
    return pod.bandwidth.egress;
  };
  const std::map<const char*, std::int64_t> rates = {
      {"1k", 1},         {"1000", 1},        {"1.5M", 1500}, {"1Gi", 1073742}, {"1e6", 1000},
      {" 10M\n", 10000}, {"1P", UINT32_MAX}, {"999", 0},     {"2P", 0},        {"-1M", 0},
      {"10m", 0},        {"10MB", 0},        {"nan", 0},     {"inf", 0},       {"", 0}};
  for (const auto& [text, rate] : rates) EXPECT_EQ(read(text), rate) << text;
}

TEST(AclLogging, ABadLevelTurnsOffItsVerdictAndBadJsonAll) {
  std::string problem;
  EXPECT_EQ(AclLogging::parse(R"({"deny": "alert", "pass": "debug"})", problem),
            (AclLogging{{}, "alert", "debug"}));
  EXPECT_EQ(AclLogging::parse("", problem), AclLogging());
  EXPECT_EQ(problem, "");
  EXPECT_EQ(AclLogging::parse(R"({"deny": "error", "allow": "info"})", problem), AclLogging{"info"});
  EXPECT_THAT(problem, testing::HasSubstr(R"("error" for deny)"));
  EXPECT_EQ(AclLogging::parse(R"({"deny": "alert")", problem), AclLogging());
  EXPECT_THAT(problem, testing::HasSubstr("malformed"));
}

}  // namespace
}  // namespace ovenbird::network
