#include <gmock/gmock.h>

#include "base/files.hpp"
#include "kube/api_error.hpp"
#include "kube/watch_decoder.hpp"
#include "support/property.hpp"
#include "support/support.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;
using ::testing::HasSubstr;

struct Item {
  Key key;
  std::int64_t value = 0;

  static Item read(JsonValue object, Head& head) {
    Item item;
    object.fields([&](std::string_view section, JsonValue content) {
      if (section == "spec") content.field("value", [&](JsonValue value) { item.value = value.integer(); });
      if (section == "metadata")
        content.fields([&](std::string_view field, JsonValue value) { head.read(field, value); });
    });
    return item;
  }
  bool operator==(const Item&) const = default;
};

std::string object(const char* name, int version, const char* value = "1") {
  return fmt::format(
      R"({{"metadata":{{"name":"{}","namespace":"n","resourceVersion":"{}"}},"spec":{{"value":{},"x":"\n}}"}}}})",
      name, version, value);
}

std::string event(const char* type, const std::string& content) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, content);
}

std::string bookmark(int version, bool ends_list) {
  return event("BOOKMARK", fmt::format(R"({{"metadata":{{"resourceVersion":"{}","annotations":{{{}}}}}}})",
                                       version, ends_list ? R"("k8s.io/initial-events-end":"true")" : ""));
}

// A decoder on a store, with a note of all that the store reports.
struct Follower {
  std::string news() { return std::exchange(notes, {}); }

  std::string notes;
  Store<Item> store{[this](const Item* before, const Item* after) {
                      const char* mark = before == nullptr ? "+" : after == nullptr ? "-" : "~";
                      notes += mark + (after != nullptr ? after : before)->key.name + " ";
                    },
                    [this] { notes += "synced "; }};
  WatchDecoder decoder{store};
};

class Watching : public ::testing::Test, public Follower {
 protected:
  void list(const std::string& events, int version) {
    decoder.reset_position();
    decoder.begin_stream();
    decoder.feed(events + bookmark(version, true));
  }
  std::string error(const std::string& bytes) {
    decoder.begin_stream();
    return error_of([&] { decoder.feed(bytes); });
  }
};

TEST_F(Watching, InitialEventsCountOnlyOnceTheyAreComplete) {
  decoder.begin_stream();
  decoder.feed(event("ADDED", object("lost", 3)) + bookmark(4, false) + R"({"type":"ADD)");
  EXPECT_EQ(news(), "");
  EXPECT_EQ(decoder.resource_version(), "");
  EXPECT_FALSE(store.synced());

  decoder.begin_stream();
  decoder.feed(event("ADDED", object("b", 5)) + event("ADDED", object("a", 2)) + bookmark(9, true));
  EXPECT_EQ(news(), "+a +b synced ");
  EXPECT_EQ(decoder.resource_version(), "9");
}

TEST_F(Watching, EveryEventMovesThePositionButOnlyChangesAreReported) {
  list(event("ADDED", object("a", 1)), 1);
  news();
  const std::vector<std::pair<std::string, const char*>> steps = {
      {event("MODIFIED", object("a", 2)), ""},
      {event("MODIFIED", object("a", 3, "7")), "~a "},
      {bookmark(4, false), ""},
      {event("DELETED", object("unknown", 5)), ""},
      {event("DELETED", object("a", 6)), "-a "}};
  int version = 1;
  for (const auto& [bytes, reported] : steps) {
    decoder.feed(bytes);
    EXPECT_EQ(news(), reported);
    EXPECT_EQ(decoder.resource_version(), std::to_string(++version));
  }
}

TEST_F(Watching, ASecondListReportsTheDifferenceWithRemovalsFirst) {
  list(event("ADDED", object("same", 1)) + event("ADDED", object("changed", 2)) +
           event("ADDED", object("gone", 3)),
       3);
  news();
  list(event("ADDED", object("same", 1)) + event("ADDED", object("changed", 4, "2")) +
           event("ADDED", object("added", 5)),
       5);
  EXPECT_EQ(news(), "-gone +added ~changed synced ");
}

TEST_F(Watching, PagesMakeOneList) {
  const auto page = [](const char* next, const std::string& items) {
    return fmt::format(R"({{"metadata":{{"resourceVersion":"8","continue":"{}"}},"items":{}}})", next, items);
  };
  EXPECT_EQ(decoder.read_page(page("more", "[" + object("a", 1) + "]"), true), "more");
  EXPECT_EQ(decoder.resource_version(), "");
  EXPECT_EQ(decoder.read_page(page("", "null"), false), "");
  EXPECT_EQ(news(), "+a synced ");
  EXPECT_EQ(decoder.resource_version(), "8");
  // An answer that is no list must not pass for an empty one.
  EXPECT_EQ(error_of([&] { decoder.read_page("{}", true); }), "a list has no resourceVersion");
  EXPECT_EQ(store.all().size(), 1U);
}

TEST_F(Watching, AListIsReadAnItemAtATime) {
  const std::string list =
      fmt::format(R"({{"items":[{} , {}],"note":"[{{\"","metadata":{{"resourceVersion":"8"}}}})",
                  object("a", 1), object("b", 2));
  decoder.begin_page(true);
  for (const char& byte : list) decoder.feed_page({&byte, 1});
  EXPECT_EQ(decoder.end_page(), "");
  EXPECT_EQ(news(), "+a +b synced ");
  EXPECT_EQ(error_of([&] { decoder.read_page(list.substr(0, list.size() - 1), true); }), "a list breaks off");
  EXPECT_EQ(store.all().size(), 2U);
}

TEST_F(Watching, AnUnreadableObjectStaysAsItLastWas) {
  decoder.read_page(fmt::format(R"({{"items":[{},{},{}],"metadata":{{"resourceVersion":"3"}}}})",
                                object("a", 1), object("bad", 2, R"({"deep":[1]})"), object("c", 3)),
                    true);
  EXPECT_EQ(news(), "+a +c synced ");
  decoder.feed(event("MODIFIED", object("a", 4, "\"text\"")) + event("ADDED", object("d", 5)));
  EXPECT_EQ(news(), "+d ");
  list(event("ADDED", object("a", 4, "\"text\"")), 6);
  EXPECT_EQ(news(), "-c -d synced ");
  EXPECT_EQ(store.find({"n", "a"})->value, 1);
}

TEST_F(Watching, AnErrorEventCarriesItsStatus) {
  try {
    decoder.feed(event("ERROR", R"({"code":429,"message":"busy","details":{"retryAfterSeconds":9999}})"));
    FAIL();
  } catch (const ApiError& refusal) {
    EXPECT_EQ(refusal.status, kTooManyRequests);
    EXPECT_EQ(refusal.retry_after, 60s);
    EXPECT_THAT(refusal.what(), HasSubstr("busy"));
  }
}

TEST_F(Watching, RefusesWhatIsNoEvent) {
  EXPECT_THAT(error("<html>\n"), HasSubstr("JSON"));
  EXPECT_THAT(error(event("NEW", "{}")), HasSubstr("unknown type"));
  EXPECT_EQ(error(std::string(16 * kMebibyte, ' ')), "no error");
  EXPECT_THAT(error_of([&] { decoder.feed(" "); }), HasSubstr("larger than 16 MiB"));
}

TEST(WatchChunks, AnySplitGivesTheSameResult) {
  const std::string stream = event("ADDED", object("a", 1)) + bookmark(2, true) + "\r\n" + R"({"object":)" +
                             object("b", 3) + ",\"type\":\"ADDED\"}\n" +
                             event("MODIFIED", object("a", 4, "2")) + event("DELETED", object("b", 5));
  EXPECT_TRUE(holds([&] {
    Follower follower;
    follower.decoder.begin_stream();
    for (const std::string_view chunk : any_chunks(stream)) follower.decoder.feed(chunk);
    RC_ASSERT(follower.news() == "+a synced +b ~a -b ");
    RC_ASSERT(follower.decoder.resource_version() == "5");
  }));
}

TEST(Resources, KnowTheirPaths) {
  EXPECT_EQ(kNodes.path({}, "a/b"), "/api/v1/nodes/a%2Fb");
  EXPECT_EQ(kLeases.path("n"), "/apis/coordination.k8s.io/v1/namespaces/n/leases");
}

}  // namespace
}  // namespace ovenbird::kube
