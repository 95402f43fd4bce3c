#include <gmock/gmock.h>

#include "integration/kube/api.hpp"
#include "kube/events.hpp"
#include "kube/writer.hpp"

namespace ovenbird::kube {
namespace {

using namespace support;
using ::testing::HasSubstr;

class Writes : public Api {
 protected:
  Reference make_node(const std::string& name) {
    const json::object node = finish(loop, admin.create(kNodes.path(), {{"metadata", {{"name", name}}}}));
    return {&kNodes, {.name = name}, find_text(node, {"metadata", "uid"})};
  }
  std::string note_on(const Reference& node) {
    return find_text(get(kNodes.path({}, node.key.name)), {"metadata", "annotations", "note"});
  }
};

TEST_F(Writes, MergePatchChangesWhatItNamesAndHonoursAPrecondition) {
  const std::string first = find_text(put("a", "1"), {"metadata", "resourceVersion"});
  const json::object patched = finish(loop, admin.merge_patch(item_path("a"), {{"data", {{"more", "2"}}}}));
  EXPECT_EQ(json::serialize(patched.at("data")), R"({"more":"2","value":"1"})");
  const json::object stale{{"metadata", {{"resourceVersion", first}}}, {"data", nullptr}};
  EXPECT_THAT(error_of([&] { finish(loop, admin.merge_patch(item_path("a"), stale)); }), HasSubstr("409"));
}

TEST_F(Writes, ApplyTakesOverFieldsAndChangesNothingTheSecondTime) {
  put("a", "1", "someone");
  const json::object taken = put("a", "2", "our manager");
  EXPECT_EQ(find_text(taken, {"data", "value"}), "2");
  EXPECT_THAT(json::serialize(taken), HasSubstr(R"("manager":"our manager")"));
  EXPECT_TRUE(put("a", "2", "our manager") == taken);
}

TEST_F(Writes, EventsAreRecordedOnceAndSurviveAnOutage) {
  Client client(loop, through_relay());
  EventRecorder events(client, "tester", "host");
  const Reference pod{&kPods, {name_space, "web.1"}, "uid-1"};
  relay.set_down(true);
  for (const char* message : {"first", "first", "second"}) events.warn(pod, "Trouble", message);
  EXPECT_NE(error_of([&] { finish(loop, client.get("/version")); }), "no error");
  relay.set_down(false);

  json::array recorded;
  ASSERT_TRUE(eventually([&] {
    recorded =
        find_array(get(kEvents.path(name_space) + "?fieldSelector=involvedObject.uid=uid-1"), {"items"});
    return json::serialize(recorded).contains("second");
  }));
  ASSERT_EQ(recorded.size(), 2U);
  const json::object& event = as_object(recorded[0]);
  EXPECT_EQ(find_text(event, {"type"}), "Warning");
  EXPECT_EQ(find_text(event, {"reason"}), "Trouble");
  EXPECT_EQ(find_text(event, {"involvedObject", "name"}), "web.1");
}

TEST_F(Writes, WriterWritesTheLatestValueOnceItMay) {
  const Reference node = make_node(name_space);
  int asked = 0;
  bool allowed = false;
  Writer writer(admin, {.may_write = [&] { return ++asked > 0 && allowed; }});
  writer.annotate(node, {{"note", "old"}});
  ASSERT_TRUE(eventually([&] { return asked >= 2; }));
  EXPECT_EQ(note_on(node), "");
  writer.annotate(node, {{"note", "new"}});
  allowed = true;
  EXPECT_TRUE(eventually([&] { return note_on(node) == "new"; }));
  EXPECT_EQ(plane.requests("/nodes/" + name_space + "/status"), 1);
}

TEST_F(Writes, WriterGivesUpOnAnObjectThatWasDeletedOrReplaced) {
  const Reference deleted = make_node(name_space + "-a");
  const Reference replaced = make_node(name_space + "-b");
  const Reference other = make_node(name_space + "-c");
  for (const Reference& node : {deleted, replaced}) remove(kNodes.path({}, node.key.name));
  const Reference successor = make_node(replaced.key.name);

  Writer writer(admin, {});
  for (const Reference& node : {deleted, replaced}) writer.annotate(node, {{"note", "late"}});
  // Objects take turns, so anything still unwritten is tried between these.
  for (const char* value : {"1", "2", "3"}) {
    writer.annotate(other, {{"note", value}});
    ASSERT_TRUE(eventually([&] { return note_on(other) == value; }));
  }
  EXPECT_EQ(note_on(successor), "");
  for (const Reference& node : {deleted, replaced}) EXPECT_EQ(plane.requests(node.key.name + "/status"), 1);
}

TEST_F(Writes, WriterGoesOnPastAnObjectThatIsRefused) {
  const Reference refused = make_node(name_space + "-a");
  const Reference other = make_node(name_space + "-b");
  Writer writer(admin, {});
  writer.annotate(refused, {{"not a name", "1"}});
  writer.annotate(other, {{"note", "1"}});
  EXPECT_TRUE(eventually([&] { return note_on(other) == "1"; }));
  EXPECT_TRUE(eventually([&] { return plane.requests(refused.key.name + "/status") >= 2; }));
}

}  // namespace
}  // namespace ovenbird::kube
