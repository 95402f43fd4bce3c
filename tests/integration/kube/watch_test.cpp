#include "kube/watch.hpp"

#include <gmock/gmock.h>

#include "integration/kube/api.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;
using ::testing::ContainsRegex;

TEST_F(Api, CarriesAnObjectOfAMegabyteBothWays) {
  Items items;
  const Watch watch(admin, kConfigMaps, items, {.name_space = name_space});
  const std::string large(1000000, 'x');
  const json::object made =
      finish(loop, admin.create(item_path(), {{"metadata", {{"name", "a"}}}, {"data", {{"value", large}}}}));
  EXPECT_TRUE(find_text(made, {"data", "value"}) == large);
  EXPECT_TRUE(eventually([&] { return items.str() == "a=" + large; }));
}

TEST_F(Api, WatchStreamsTheCollectionAndThenItsChanges) {
  put("a", "1");
  put("b", "hidden");
  Items items;
  const Watch watch(admin, kConfigMaps, items,
                    {.name_space = name_space, .label_selector = "value notin (hidden)"});
  ASSERT_TRUE(eventually([&] { return items.store.synced(); }));
  EXPECT_EQ(items.str(), "a=1");
  put("b", "2");
  put("c", "3");
  put("a", "hidden");
  remove(item_path("c"));
  ASSERT_TRUE(eventually([&] { return items.changes == 5; }));
  EXPECT_EQ(items.str(), "b=2");
  EXPECT_EQ(plane.requests(item_path() + "?labelSelector"), 1);
}

TEST_F(Api, WatchResumesWhereItWasCutOff) {
  Client client(loop, through_relay());
  Items items;
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space});
  put("a", "1");
  ASSERT_TRUE(eventually([&] { return items.str() == "a=1"; }));

  relay.set_down(true);
  ASSERT_TRUE(eventually([&] { return !watch.last_error().empty(); }));
  put("b", "2");
  remove(item_path("a"));
  relay.set_down(false);
  ASSERT_TRUE(eventually([&] { return items.str() == "b=2"; }));
  EXPECT_EQ(items.lists, 1);
}

TEST_F(Api, WatchClearsItsErrorBeforeItsNextEvent) {
  Client client(loop, through_relay());
  Items items;
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space});
  ASSERT_TRUE(eventually([&] { return items.store.synced(); }));
  relay.set_down(true);
  ASSERT_TRUE(eventually([&] { return !watch.last_error().empty(); }));
  relay.set_down(false);
  // Sooner than the minute after which a bookmark comes.
  EXPECT_TRUE(loop.run_until([&] { return watch.last_error().empty(); }, after(40s)));
}

TEST_F(Api, ABookmarkMovesThePositionPastOtherObjectsChanges) {
  Items items;
  WatchDecoder decoder(items);
  const std::string unseen = item_path() + "?labelSelector=absent";
  decoder.read_page(finish(loop, admin.send({.path = unseen})), true);
  const std::int64_t change = std::stoll(find_text(put("a", "1"), {"metadata", "resourceVersion"}));
  ASSERT_LT(std::stoll(decoder.resource_version()), change);

  // The server sends a bookmark shortly before a watch times out.
  EXPECT_TRUE(eventually([&] {
    const Request request{.path = unseen +
                                  "&watch=true&allowWatchBookmarks=true&timeoutSeconds=3&resourceVersion=" +
                                  decoder.resource_version()};
    decoder.begin_stream();
    finish(loop, admin.stream(request, [&](std::string_view bytes) { decoder.feed(bytes); }));
    return std::stoll(decoder.resource_version()) >= change;
  }));
  EXPECT_EQ(items.changes, 0);
}

TEST_F(Api, WatchLeavesASilentConnection) {
  Client client(loop, through_relay());
  Items items;
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space, .timeout = 1s});
  ASSERT_TRUE(eventually([&] { return items.store.synced(); }));
  relay.silence();
  put("a", "1");
  ASSERT_TRUE(eventually([&] { return watch.last_error().contains("the connection went silent"); }));
  EXPECT_TRUE(eventually([&] { return items.str() == "a=1"; }));
  EXPECT_EQ(items.lists, 1);
}

TEST_F(Api, AnOptionalKindThatTheServerLacksIsEmpty) {
  constexpr Resource kAbsent{"example.org/v1", "absents", "Absent"};
  Items optional;
  Items required;
  const Watch optional_watch(admin, kAbsent, optional, {.absence_interval = 1h});
  const Watch required_watch(admin, kAbsent, required);
  ASSERT_TRUE(eventually([&] { return optional.store.synced() && !required_watch.last_error().empty(); }));
  EXPECT_EQ(optional_watch.last_error(), "");
  EXPECT_FALSE(required.store.synced());
}

TEST_F(Api, WatchSaysWhenItIsForbidden) {
  Client client(loop, plane.config("alice-token"));
  Items items;
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space});
  ASSERT_TRUE(eventually([&] { return !watch.last_error().empty(); }));
  EXPECT_THAT(watch.last_error(), ContainsRegex("403: .*alice.* cannot watch"));
  EXPECT_FALSE(items.store.synced());
}

TEST_F(Api, WatchOutlivesARestartOfEtcd) {
  Items items;
  const Watch watch(admin, kConfigMaps, items, {.name_space = name_space});
  put("a", "1");
  ASSERT_TRUE(eventually([&] { return items.str() == "a=1"; }));
  plane.stop_etcd();
  plane.start_etcd();
  ASSERT_TRUE(eventually([&] { return plane.is_ready(); }));
  put("b", "2");
  EXPECT_TRUE(eventually([&] { return items.str() == "a=1 b=2"; })) << items.str();
}

TEST_F(Api, WatchOutlivesARestartOfTheServerAndListsAgainWhenItsPositionIsGone) {
  for (const char* name : {"a", "b"}) put(name, "1");
  Client far(loop, through_relay());
  Items live;
  Items behind;
  const Watch live_watch(admin, kConfigMaps, live, {.name_space = name_space});
  const Watch behind_watch(far, kConfigMaps, behind, {.name_space = name_space});
  ASSERT_TRUE(eventually([&] { return live.store.synced() && behind.store.synced(); }));

  // A new server has no history, so it answers 410 to a watch from before this deletion.
  relay.set_down(true);
  remove(item_path("a"));
  plane.stop();
  ASSERT_TRUE(eventually([&] { return !live_watch.last_error().empty(); }));
  EXPECT_EQ(behind.str(), "a=1 b=1");
  plane.start();
  relay.set_down(false);
  put("c", "1");

  ASSERT_TRUE(eventually([&] { return live.str() == "b=1 c=1" && behind.str() == "b=1 c=1"; }));
  EXPECT_EQ(behind.lists, 2);
  // b stood through it all, and is not reported again.
  EXPECT_EQ(behind.changes, 4);
}

class ApiWithoutInitialEvents : public Api {
  bool sends_initial_events() const override { return false; }
};

TEST_F(ApiWithoutInitialEvents, WatchListsTheLatestStateUnlessTheCacheWillDo) {
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) put(name, "1");
  Items items;
  const Watch watch(admin, kConfigMaps, items, {.name_space = name_space, .page_size = 2});
  ASSERT_TRUE(eventually([&] { return items.str() == "a=1 b=1 c=1 d=1 e=1 f=1"; }));
  EXPECT_EQ(plane.requests(item_path() + "?limit=2&resourceVersion=0"), 0);
  EXPECT_EQ(plane.requests(item_path() + "?limit=2"), 3);
}

TEST_F(ApiWithoutInitialEvents, WatchListsFromTheCacheFirstAndInPagesLater) {
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) put(name, "1");
  Client far(loop, through_relay());
  Items items;
  const Watch watch(far, kConfigMaps, items,
                    {.name_space = name_space, .page_size = 2, .starts_from_cache = true});
  ASSERT_TRUE(eventually([&] { return items.str() == "a=1 b=1 c=1 d=1 e=1 f=1"; }));
  EXPECT_EQ(plane.requests(item_path() + "?limit=2"), 1);
  EXPECT_EQ(watch.last_error(), "");

  remove(item_path("c"));
  ASSERT_TRUE(eventually([&] { return items.str() == "a=1 b=1 d=1 e=1 f=1"; }));
  EXPECT_EQ(items.lists, 1);

  relay.set_down(true);
  put("a", "2");
  plane.stop();
  plane.start();
  relay.set_down(false);
  ASSERT_TRUE(eventually([&] { return items.str() == "a=2 b=1 d=1 e=1 f=1"; }));
  EXPECT_GE(plane.requests(item_path() + "?limit=2"), 1 + 3);
}

}  // namespace
}  // namespace ovenbird::kube
