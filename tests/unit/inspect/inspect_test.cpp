#include <gmock/gmock.h>

#include "inspect/blocking.hpp"
#include "inspect/on_node/flow_text.hpp"
#include "inspect/on_node/ruleset.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

using testing::HasSubstr;

// The rules of one base chain and of the chain "other", with a packet from 192.0.2.1 to 192.0.2.2:80 on eth0.
struct Firewall {
  explicit Firewall(const std::vector<std::string>& rules, const std::string& policy = "accept",
                    const std::string& other = "") {
    const auto rule = [](const char* chain, const std::string& statements) {
      return fmt::format(
          R"(,{{"rule": {{"family": "inet", "table": "t", "chain": "{}", "handle": 7, "expr": [{}]}}}})",
          chain, statements);
    };
    std::string listing = fmt::format(
        R"({{"nftables": [{{"chain": {{"family": "inet", "table": "t", "name": "base", "hook": "input", "prio": 0, "policy": "{}"}}}})",
        policy);
    for (const std::string& each : rules) listing += rule("base", each);
    const Ruleset ruleset(parse_document(listing + rule("other", other) + "]}"), {});
    drop = ruleset.run_hook("input", packet, steps);
  }

  HostPacket packet{.now = {"tcp", {IpAddress::from("192.0.2.1"), 4000}, {IpAddress::from("192.0.2.2"), 80}},
                    .in_link = "eth0"};
  std::vector<Step> steps;
  std::optional<Drop> drop;
};

bool drops(std::string_view left, std::string_view op, std::string_view right) {
  return Firewall({fmt::format(R"({{"match": {{"op": "{}", "left": {}, "right": {}}}}}, {{"drop": null}})",
                               op, left, right)})
      .drop.has_value();
}

TEST(Ruleset, MatchesAsTheKernelWould) {
  const char* port = R"({"payload": {"protocol": "tcp", "field": "dport"}})";
  const char* source = R"({"payload": {"protocol": "ip", "field": "saddr"}})";
  EXPECT_TRUE(drops(port, "==", R"({"set": [22, {"range": [79, 81]}]})"));
  EXPECT_FALSE(drops(port, "!=", R"({"range": [79, 81]})"));
  EXPECT_TRUE(drops(port, "<", "1024"));
  EXPECT_FALSE(drops(port, ">", "80"));
  EXPECT_TRUE(drops(source, "==", R"({"prefix": {"addr": "192.0.2.0", "len": 31}})"));
  EXPECT_FALSE(drops(source, "==", R"({"prefix": {"addr": "192.0.2.2", "len": 31}})"));
  EXPECT_TRUE(drops(R"({"meta": {"key": "iifname"}})", "==", R"("eth*")"));
  EXPECT_TRUE(drops(R"({"meta": {"key": "l4proto"}})", "==", R"("tcp")"));
  EXPECT_TRUE(drops(R"({"ct": {"key": "state"}})", "in", R"(["invalid", "new"])"));
  EXPECT_FALSE(drops(R"({"ct": {"key": "state"}})", "in", R"(["established", "related"])"));
  // A rule about another protocol does not apply, whatever its operator.
  EXPECT_FALSE(drops(R"({"payload": {"protocol": "udp", "field": "dport"}})", "!=", "53"));
  EXPECT_FALSE(drops(R"({"payload": {"protocol": "ip6", "field": "saddr"}})", "!=", R"("::1")"));
}

TEST(Ruleset, ComesBackFromAJumpButNotFromAGoto) {
  const std::string accept = R"({"accept": null})";
  EXPECT_FALSE(Firewall({R"({"jump": {"target": "other"}})", accept}, "drop").drop);
  EXPECT_THAT(Firewall({R"({"goto": {"target": "other"}})", accept}, "drop").drop.value_or(Drop()).message,
              HasSubstr("the policy of the chain base"));
  EXPECT_THAT(Firewall({R"({"jump": {"target": "other"}})"}, "accept", R"({"reject": null})")
                  .drop.value_or(Drop())
                  .message,
              HasSubstr("rule 7 of the chain other"));
}

TEST(Ruleset, SaysWhatItCannotJudge) {
  const Firewall firewall(
      {R"({"limit": {"rate": 1}}, {"counter": null})", R"({"limit": {"rate": 1}}, {"drop": null})"});
  EXPECT_FALSE(firewall.drop);
  ASSERT_EQ(firewall.steps.size(), 1U);
  EXPECT_THAT(firewall.steps[0].text, HasSubstr("Cannot judge rule 7"));
}

TEST(Ruleset, ADropIsOnlyADoubtAfterAnAcceptThatCannotBeJudged) {
  const Firewall ufw({R"({"xt": {"type": "match", "name": "addrtype"}}, {"accept": null})"}, "drop");
  EXPECT_FALSE(ufw.drop);
  EXPECT_THAT(ufw.steps.at(0).text, HasSubstr("May be stopped by the policy"));
}

TEST(Ruleset, FollowsAVerdictMapOfStates) {
  const Firewall firewall(
      {R"({"vmap": {"key": {"ct": {"key": "state"}}, "data": {"set": [["invalid", {"drop": null}], ["new", {"accept": null}]]}}})"},
      "drop");
  EXPECT_FALSE(firewall.drop);
  EXPECT_TRUE(firewall.steps.empty());
}

TEST(FlowText, ReadsTranslationsOfBothFamilies) {
  const Tracking one = read_tracking(
      "ct(commit,table=20,zone=NXM_NX_REG13[0..15],nat(dst=[fd00::5]:80),"
      "exec(set_field:0x2/0x2->ct_mark,set_field:0x8/0x8->ct_mark))");
  EXPECT_EQ(one.table, 20);
  EXPECT_EQ(one.new_destination, SocketAddress::parse("[fd00::5]:80"));
  EXPECT_EQ(one.mark, 10U);
  EXPECT_EQ(read_tracking("ct(commit,zone=1,nat(src=fd00::1))").new_source,
            SocketAddress{IpAddress::from("fd00::1")});
  EXPECT_FALSE(read_tracking("ct(commit,zone=0,nat(src))").new_source);
}

TEST(Arrival, TakesNoTextThatCouldBecomeAFlow) {
  json::object text = to_json(Arrival{.packet = {"udp"}});
  EXPECT_EQ(read_arrival(Document(text)).packet.protocol, "udp");
  for (const char* field : {"protocol", "source", "destination"}) {
    json::object bad = text;
    bad["packet"].as_object()[field] = "tcp,in_port=1";
    EXPECT_THROW(read_arrival(Document(bad)), Error) << field;
  }
}

TEST(Terminal, ControlCharactersDoNotReachIt) { EXPECT_EQ(printable("a\x1b[2J\xc2\x9b\n→ é"), "a [2J  → é"); }

}  // namespace
}  // namespace ovenbird::inspect
