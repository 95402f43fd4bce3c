#include <gmock/gmock.h>

#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

std::string firewall_text(const std::string& rules, const char* name = "default") {
  return fmt::format(
      R"({{"kind":"EgressFirewall","metadata":{{"namespace":"shop","name":"{}"}},"spec":{{"egress":[{}]}}}})",
      name, rules);
}

TEST(EgressFirewall, ABadRuleAllowsNothingOrDeniesAllOnItsPorts) {
  const auto firewall = parse_view<EgressFirewall>(firewall_text(R"(
      {"type":"Allow","to":{"cidrSelector":"10.0.0.1"}},
      {"type":"Deny","to":{"dnsName":"a\" || 1"},"ports":[{"protocol":"TCP","port":25}]},
      {"type":"Allow","to":{"cidrSelector":"10.0.0.0/8"},"ports":[{"protocol":"xTCPx","port":25}]},
      {"type":"Allowed","to":{"cidrSelector":" 10.1.2.3/8"}})"));
  const PolicyPorts smtp{false, {{Protocol::tcp, 25, 25}}};
  EXPECT_THAT(
      firewall.rules,
      testing::ElementsAre(
          OrderedRule{.action = Action::allow}, OrderedRule{Action::drop, {}, {}, smtp, 1, 1},
          OrderedRule{.action = Action::allow, .first = 2, .last = 2},
          OrderedRule{
              .peers = {.any = false, .blocks = {{Subnet::from("10.0.0.0/8")}}}, .first = 3, .last = 3}));
  EXPECT_THAT(firewall.problem, testing::HasSubstr("egress[0]"));
}

TEST(EgressFirewall, OneOfAnotherNameHasNoEffect) {
  const auto firewall =
      parse_view<EgressFirewall>(firewall_text(R"({"type":"Deny","to":{"cidrSelector":"::/0"}})", "other"));
  EXPECT_TRUE(firewall.rules.empty());
  EXPECT_EQ(firewall.problem, kNotTheOnlyName);
}

TEST(EgressFirewall, EightThousandRulesFitANodeAndWhatIsBeyondThemIsDenied) {
  TestZone test(test_config());
  for (int i = 0; i < 50; ++i) test.put(test_pod(std::to_string(i)));
  test.sync();
  const auto rule = [](int at) {
    return fmt::format(R"({{"type":"{}","to":{{"cidrSelector":"11.{}.{}.0/24"}}}})",
                       at / 1000 % 2 == 0 ? "Deny" : "Allow", at / 100, at % 100 * 2);
  };
  test.put_policy(firewall_text(join(std::views::iota(0, 8005), ",", rule)));
  test.zone.compile();
  EXPECT_THAT(test.warnings, testing::IsEmpty());
  std::map<std::int64_t, std::string> places;
  for (const ovsdb::Row* row : test.rows_of("EgressFirewall/shop", nb::kAcl))
    places[(*row)["priority"].integer()] =
        fmt::format("{} {}", (*row)["action"].text(), (*row)["external_ids"].text_at("ovenbird-rule"));
  EXPECT_EQ(places.size(), 10);
  EXPECT_EQ(places[9999], "pass egress[1000] to egress[1999]");
  EXPECT_EQ(places.begin()->second, "drop egress[8000]");
}

TEST(DomainPattern, AWildcardStandsForOneLabelOrForMany) {
  using enum DomainPattern::Wildcard;
  const auto matches = [](const char* written, DomainPattern::Wildcard wildcard, const char* name) {
    return contains(DomainPattern::matching(name), DomainPattern::from(written, wildcard));
  };
  EXPECT_TRUE(matches("Example.ORG.", one_label, "eXample.org"));
  EXPECT_TRUE(matches("*.example.org", one_label, "a.example.org"));
  EXPECT_FALSE(matches("*.example.org", one_label, "a.b.example.org"));
  EXPECT_TRUE(matches("*.example.org", any_labels, "a.b.example.org"));
  for (const char* name :
       {"example.org", "aexample.org", "a\\.example.org", "*.example.org", "a.example.org.evil"})
    EXPECT_FALSE(matches("*.example.org", any_labels, name)) << name;
  for (const char* bad : {"", "*", "*.", "a..b", "a.*.b", "**.a.b", "a.b..", "a/b"})
    EXPECT_THROW(DomainPattern::from(bad, any_labels), Error) << bad;
}

}  // namespace
}  // namespace ovenbird::network
