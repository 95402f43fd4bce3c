#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "ovsdb/diff.hpp"
#include "ovsdb/framer.hpp"
#include "ovsdb/remote.hpp"
#include "support/property.hpp"
#include "support/support.hpp"

namespace ovenbird::ovsdb {
namespace {

using namespace support;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Framing, AnySplitGivesTheSameMessages) {
  const std::vector<std::string> messages = {"{}", R"({"a":"}{\"]"})", R"({"b\\":[[{"c":"\\\\"}],"\\\""]})"};
  const std::string stream = " " + messages[0] + messages[1] + "\r\n\t" + messages[2] + R"({"unfinished)";
  EXPECT_TRUE(holds([&] {
    Framer framer;
    std::vector<std::string> found;
    for (const std::string_view chunk : any_chunks(stream))
      framer.feed(chunk, [&](std::string_view message) { found.emplace_back(message); });
    RC_ASSERT(found == messages);
  }));
}

TEST(Framing, RefusesWhatIsNoMessageOrHasNoEnd) {
  const auto error = [](const std::string& start, int mebibytes = 0) {
    return error_of([&] {
      Framer framer;
      framer.feed(start, [](std::string_view) {});
      const std::string filler(kMebibyte, 'x');
      for (int i = 0; i < mebibytes; ++i) framer.feed(filler, [](std::string_view) {});
    });
  };
  EXPECT_EQ(error("{}HTTP/1.1 400"), R"(expected a JSON-RPC message, not "HTTP/1.1 400")");
  EXPECT_EQ(error("{" + std::string(63, '[')), "no error");
  EXPECT_THAT(error("{" + std::string(64, '[')), HasSubstr("nested more than 64"));
  EXPECT_THAT(error("{\"", 256), HasSubstr("larger than 256 MiB"));
}

TEST(Remotes, AreUnixOrTcp) {
  EXPECT_EQ(std::get<std::string>(parse_remote("unix:/a")), "/a");
  EXPECT_EQ(std::get<SocketAddress>(parse_remote("tcp:[::1]:6641")).port, 6641);
  for (const char* text : {"unix:", "/a", "tcp:host:1", "ssl:10.0.0.1:1"})
    EXPECT_THAT(error_of([&] { parse_remote(text); }), HasSubstr("is neither"));
}

TEST(Uuids, OfOursNeverChangeAndCarryTheMark) {
  // The start of `printf 'owner\nSwitch\nname' | sha256sum`, with the mark in the middle.
  const Table table{"Switch", true, {}};
  const Uuid uuid = RowId::of("owner", table, "name").uuid;
  EXPECT_EQ(uuid.str(), "f46d1d18-eaba-80b1-bd00-4cc8536dc922");
  EXPECT_TRUE(uuid.is_ours());
  EXPECT_EQ(Uuid::parse(uuid.str()), uuid);
  EXPECT_FALSE(Uuid::parse("11111111-1111-40b1-bd00-111111111111")->is_ours());
  EXPECT_FALSE(Uuid::parse("11111111-1111-40b1-bd00+111111111111"));
}

Datum read(const std::string& notation) {
  Datum datum;
  JsonParser().parse("[" + notation + "]", [&](JsonValue list) {
    list.elements([&](JsonValue value) { datum = Datum::read(value); });
  });
  return datum;
}

TEST(Datums, AreReadInEveryNotation) {
  EXPECT_EQ(read("-7").integer(), -7);
  EXPECT_TRUE(read(R"(["set",["a"]])") == read(R"("a")"));
  EXPECT_TRUE(read(R"(["set",[2,1]])") == Datum(std::vector<Atom>{1, 2, 1}));
  EXPECT_EQ(read(R"(["map",[["b","2"],["a","1"]]])").text_at("b"), "2");
  EXPECT_EQ(read(R"(["map",[]])").text(), "");
  const Uuid uuid = Uuid::derive("a");
  EXPECT_TRUE(read(R"(["uuid",")" + uuid.str() + "\"]").contains(uuid));
  for (const char* bad :
       {"[]", "null", "1.5", R"(["set"])", R"(["list",[]])", R"(["uuid","x"])", R"(["map",[["a"]]])"})
    EXPECT_NE(error_of([&] { read(bad); }), "no error") << bad;
}

StringMap any_map() {
  const auto any_text = [] { return std::string(1, "ab\"\\\n\x01"[below(6)]); };
  StringMap map;
  for (int i = below(6); i > 0; --i) map[any_text()] = any_text();
  return map;
}

TEST(Datums, SurviveTheirNotation) {
  EXPECT_TRUE(holds([] {
    const Datum map(any_map());
    std::string notation;
    write_map(notation, map.keys(), map.values());
    RC_ASSERT(read(notation) == map);
  }));
}

TEST(Datums, ADifferenceLeadsFromOneValueToTheOther) {
  EXPECT_TRUE(holds([] {
    const StringMap from = any_map();
    const StringMap to = any_map();
    // As ovsdb-server(7) defines it: pairs that only one has, with the new value where both have the key.
    StringMap difference = to;
    for (const auto& [key, value] : from) {
      if (const auto [at, is_new] = difference.try_emplace(key, value); !is_new && at->second == value)
        difference.erase(at);
    }
    Datum datum(from);
    datum.toggle(Datum(difference));
    RC_ASSERT(datum == Datum(to));
  }));
  Datum set = read(R"(["set",[1,2]])");
  set.toggle(read(R"(["set",[2,3]])"));
  EXPECT_TRUE(set == read(R"(["set",[1,3]])"));
}

constexpr auto kSwitchColumns = std::to_array<Column>({{"name", Kind::string},
                                                       {"config", Kind::shared_map},
                                                       {"ports", Kind::members},
                                                       {"state", Kind::observed}});
constexpr auto kPortColumns =
    std::to_array<Column>({{"name", Kind::string}, {"tag", Kind::integer}, {"link", Kind::set}});
TEST(SplitJson, CutsAtTheTopLevelOnly) {
  std::string parts;
  const auto note = [&](std::string_view key, std::string_view value) {
    parts += fmt::format("{}={};", key, value);
  };
  split_json(R"( {"a": ["x,]", {"b": 1}], "": "c\":\\", "d" : null} )", note);
  split_json(R"(["e", [] ])", note);
  split_json("{ }", note);
  EXPECT_EQ(parts, R"(a=["x,]", {"b": 1}];="c\":\\";d=null;="e";=[];)");
  for (const char* bad : {"", "1", R"({"a": "b})", "[[]", R"(["\)"})
    EXPECT_THROW(split_json(bad, note), Error) << bad;
}

constexpr Table kSwitch{"Switch", true, kSwitchColumns};
constexpr Table kPort{"Port", false, kPortColumns};
constexpr std::array kTables = {&kSwitch, &kPort};
constexpr Schema kSchema{"Test", kTables};

class Diffing : public ::testing::Test {
 protected:
  void hear(const RowId& id, const std::string& update) {
    replica.apply(fmt::format(R"({{"{}":{{"{}":{}}}}})", id.table->name, id.uuid.str(), update), dirty);
  }
  // Each operation and its table. The whole text stays in `last`.
  std::string operations(const char* left_out = "nobody") {
    last = diff(desired, replica, std::exchange(dirty, {}), [&](const Symbol& owner) {
             return owner != left_out;
           }).operations;
    const json::object parsed = parse_object(R"({"all":[)" + last.substr(last.empty() ? 0 : 1) + "]}");
    std::vector<std::string> names;
    for (const json::value& operation : find_array(parsed, {"all"}))
      names.push_back(find_text(as_object(operation), {"op"}) + " " +
                      find_text(as_object(operation), {"table"}));
    std::ranges::sort(names);
    return join(names, ", ");
  }
  void want_switch(const StringMap& config = {}) {
    Rows rows("switch");
    rows.add(kSwitch, "s").set_map("config", config);
    desired.set(rows, dirty);
  }
  bool want_port(std::int64_t tag) {
    Rows rows("port");
    rows.add(switch_id, "ports", kPort, "p").set("tag", tag);
    return desired.set(rows, dirty);
  }
  void hear_both() {
    hear(
        switch_id,
        fmt::format(R"({{"initial":{{"name":"s","state":1,"ports":["set",[["uuid","{}"],["uuid","{}"]]]}}}})",
                    port_id.uuid.str(), foreign.str()));
    hear(port_id, R"({"initial":{"name":"p","tag":5}})");
  }

  RowId switch_id = RowId::of("switch", kSwitch, "s");
  RowId port_id = RowId::of("port", kPort, "p");
  Uuid foreign = *Uuid::parse("11111111-1111-4111-8111-111111111111");
  Desired desired;
  Replica replica{kSchema};
  Dirty dirty;
  std::string last;
};

TEST_F(Diffing, WritesNothingWhereBothSidesAgree) {
  hear_both();
  hear({&kSwitch, foreign}, R"({"initial":{"name":"theirs"}})");
  want_switch();
  EXPECT_TRUE(want_port(5));
  EXPECT_EQ(operations(), "");
  EXPECT_FALSE(want_port(5));
  EXPECT_TRUE(dirty.empty());
}

TEST_F(Diffing, UpdatesOnlyTheColumnThatDiffersEvenToItsDefault) {
  hear_both();
  want_switch();
  want_port(0);
  EXPECT_EQ(operations(), "update Port");
  EXPECT_THAT(last, HasSubstr(R"("row":{"tag":0})"));
  hear(port_id, R"({"modify":{"tag":0}})");
  EXPECT_EQ(operations(), "");
}

TEST_F(Diffing, ChangesOnlyItsOwnKeysInASharedMap) {
  hear(switch_id, R"({"initial":{"name":"s","config":["map",[["ours","1"],["same","1"],["theirs","1"]]]}})");
  want_switch({{"ours", "2"}, {"same", "1"}});
  EXPECT_EQ(operations(), "mutate Switch");
  EXPECT_THAT(
      last,
      HasSubstr(R"([["config","delete",["set",["ours"]]],["config","insert",["map",[["ours","2"]]]]])"));
}

TEST_F(Diffing, RemovesOnlyReferencesWithOurMark) {
  hear_both();
  want_switch();
  EXPECT_EQ(operations(""), "");
  dirty = {.everything = true};
  EXPECT_EQ(operations(), "mutate Switch");
  EXPECT_THAT(last, AllOf(HasSubstr(port_id.uuid.str()), Not(HasSubstr(foreign.str()))));
}

TEST_F(Diffing, AParentBringsAllThatHangsFromIt) {
  Rows rows("port");
  const RowId link = rows.add(kPort, "link").id();
  rows.add(switch_id, "ports", kPort, "p").set("link", link);
  desired.set(rows, dirty);
  dirty = {};
  want_switch();
  EXPECT_EQ(operations(), "insert Port, insert Port, insert Switch, mutate Switch");
}

TEST_F(Diffing, TooManyChangesToListAreAllFound) {
  hear_both();
  want_switch();
  dirty = {};
  Rows rows("many");
  for (std::size_t at = 0; at < Dirty::kMaxListed; ++at)
    rows.add(switch_id, "ports", kPort, std::to_string(at));
  desired.set(rows, dirty);
  EXPECT_TRUE(dirty.rows.empty());
  EXPECT_EQ(split(operations(), ',').size(), Dirty::kMaxListed + 1);
  EXPECT_THAT(last,
              HasSubstr(fmt::format(R"(["ports","delete",["set",[["uuid","{}"]]]])", port_id.uuid.str())));
}

TEST_F(Diffing, LeavesOutAnOwnerOnRequest) {
  want_switch();
  want_port(1);
  EXPECT_EQ(operations("port"), "insert Switch");
}

TEST_F(Diffing, AnOwnerThatWantsNothingLeavesNoTrace) {
  want_port(1);
  EXPECT_TRUE(desired.set(Rows("port"), dirty));
  EXPECT_TRUE(desired == Desired());
}

TEST_F(Diffing, AChangeToAnUnknownRowIsAnError) {
  EXPECT_THAT(error_of([&] { hear(port_id, R"({"modify":{"tag":1}})"); }), HasSubstr("unknown row"));
}

}  // namespace
}  // namespace ovenbird::ovsdb
