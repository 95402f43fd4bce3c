#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "base/text.hpp"
#include "operators/neutron/credentials.hpp"
#include "operators/neutron/ini.hpp"
#include "support/property.hpp"
#include "support/support.hpp"

namespace ovenbird::operators::neutron {
namespace {

using support::below;
using support::error_of;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> lay_over(Ini& ini, const char* extra_config) {
  const Document spec(json::object{{"extraConfig", json::parse(extra_config)}});
  return ini.override_with(CommonSpec::read(spec).extra_config);
}

// What oslo.config makes of the text after the equals sign, or nothing if that refers to another option.
std::optional<std::string> as_oslo_reads(std::string_view text) {
  text = trim(text);
  if (text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\''))
    text = text.substr(1, text.size() - 2);
  std::string doubled(text);
  for (auto at = doubled.find("\\$"); at != std::string::npos; at = doubled.find("\\$", at + 2))
    doubled[at] = '$';
  std::string out;
  for (std::size_t at = 0; at < doubled.size(); ++at) {
    if (doubled[at] == '$') {
      ++at;
      if (doubled[at] != '$') return std::nullopt;
    }
    out += doubled[at];
  }
  return out;
}

TEST(Ini, IsSortedAndLeavesEmptyValuesOut) {
  Ini ini;
  ini.set("nova", {{"unset", ""}});
  ini.set("ml2", {{"b", "2"}, {"a", "1"}});
  ini.set("DEFAULT", {{"c", "3"}});
  EXPECT_EQ(ini.take({"ml2", "absent"}).str(), "[ml2]\na = 1\nb = 2\n");
  EXPECT_EQ(ini.str(), "[DEFAULT]\nc = 3\n\n[nova]\n");
}

TEST(Ini, AValueIsReadBackAsItWasOrRefused) {
  EXPECT_TRUE(support::holds([] {
    const std::vector<std::string> pieces{"a", "é", "$", "\\", "\"", "'", " ", "\t", "=", "#", "[b]", "{a}"};
    std::string value;
    for (int left = 1 + below(6); left > 0; --left) value += pieces[below(static_cast<int>(pieces.size()))];
    Ini ini;
    ini.set("s", {{"key", value}});
    const std::string text = ini.str();
    const std::string_view head = "[s]\nkey = ";
    RC_ASSERT(text.starts_with(head));
    RC_ASSERT(as_oslo_reads(std::string_view(text).substr(head.size())).value_or("a reference") == value);

    value.insert(below(static_cast<int>(value.size()) + 1), 1, "\n\r\v\f"[below(5)]);
    RC_ASSERT(error_of([&] { ini.set("s", {{"key", value}}); }).contains("[s] key has a line break"));
    RC_ASSERT(ini.str() == text);
  }));
}

TEST(Ini, ExtraConfigReplacesUnderAnySpellingAndKeepsItsReferences) {
  Ini ini;
  ini.set("DEFAULT", {{"dns_domain", "ours."}, {"debug", "false"}});
  EXPECT_THAT(lay_over(ini, R"({"default": {"DNS-domain": "$host."}, "DEFAULT": {"dns_domain": "$host."},
                                "Quotas": {"port": "1"}, "quotas": {"port": "1", "Other": ""}})"),
              ElementsAre("[DEFAULT] dns_domain"));
  EXPECT_EQ(ini.str(), "[DEFAULT]\ndebug = false\ndns_domain = $host.\n\n[quotas]\nOther = \nport = 1\n");
}

TEST(Ini, ADefaultIsReplacedWithoutComplaint) {
  Ini ini;
  ini.set_default("nova", {{"timeout", "30"}});
  EXPECT_THAT(lay_over(ini, R"({"nova": {"Timeout": "5"}})"), IsEmpty());
  EXPECT_EQ(ini.str(), "[nova]\ntimeout = 5\n");
}

TEST(Ini, ExtraConfigCannotSetWhatIsReservedOrAddALine) {
  const auto refusal = [](const char* extra_config) {
    Ini ini;
    ini.reserve("ml2", {"mechanism_drivers"});
    return error_of([&] { lay_over(ini, extra_config); });
  };
  EXPECT_EQ(refusal(R"({"ML2": {"Mechanism-Drivers": "x"}})"),
            "extraConfig cannot set [ml2] mechanism_drivers");
  EXPECT_THAT(refusal(R"({"ml2": {"mechanism_drivers ": "x"}})"), HasSubstr("cannot have the name"));
  EXPECT_THAT(refusal(R"({"ml2": {"mechanism_drivers:": "x"}})"), HasSubstr("cannot have the name"));
  EXPECT_THAT(refusal(R"({"a]\n[ml2": {"b": "x"}})"), HasSubstr("cannot have the name"));
  EXPECT_THAT(refusal(R"({"": {"b": "x"}})"), HasSubstr("empty name"));
  EXPECT_EQ(refusal(R"({"a": {"b": "secret\nc = d"}})"),
            "the value for [a] b has a line break or another control character");
}

TEST(PortsOf, ReadsEachHostOfAUrlOrAList) {
  EXPECT_THAT(ports_of("https://keystone.test/v3?next=a:1", 443), ElementsAre(443));
  EXPECT_THAT(ports_of("http://keystone.test:5000#top", 80), ElementsAre(5000));
  EXPECT_THAT(ports_of("http://[2001:db8::1]/v3", 80), ElementsAre(80));
  EXPECT_THAT(ports_of("rabbit://u:1234@a:5673,u:1234@b,u:p@[::1]:5673/v", 5672), ElementsAre(5672, 5673));
  EXPECT_THAT(ports_of("ssl:[2001:db8::1]:6642,ssl:10.0.0.1:6641", 1), ElementsAre(6641, 6642));
  EXPECT_THAT(ports_of("cache:0,cache:65536,cache:", 11211), ElementsAre(11211));
  EXPECT_THAT(ports_of("rabbit://", 5672), IsEmpty());
}

}  // namespace
}  // namespace ovenbird::operators::neutron
