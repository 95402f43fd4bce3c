// The Kubernetes client against a real kube-apiserver with etcd. The tests share one server.
#include "kube/client.hpp"

#include <gmock/gmock.h>


#include "base/files.hpp"
#include "base/http_server.hpp"
#include "base/process.hpp"
#include "kube/annotator.hpp"
#include "kube/events.hpp"
#include "kube/lease.hpp"
#include "kube/watch.hpp"
#include "support/servers.hpp"
#include "support/support.hpp"

namespace ovenbird::kube {
namespace {

using namespace testing;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr Resource kConfigMaps{"v1", "configmaps", "ConfigMap"};

SocketAddress address(int index) { return {IpAddress::from(own_address(index)), 16443}; }

class ControlPlane {
 public:
  ControlPlane() {
    run_command({command("prepare")});
    start_etcd();
  }

  Config config(const std::string& token = "admin-token") const {
    return {.server = {.url = "https://" + address(0).str(), .authority = {.path = folder / "ca.crt"}},
            .user = {.token = token}};
  }

  void stop_etcd() { etcd_.reset(); }
  void start_etcd() {
    const int starts = etcd_starts_++;
    etcd_.emplace(command("etcd"), folder / "etcd.log", [&] {
      return count(read_file(folder / "etcd.log"), "ready to serve client requests") > starts;
    });
  }

  void stop() { server_.reset(); }
  // Does nothing if it runs that way already.
  void start(bool sends_initial_events = true) {
    if (server_ && sends_initial_events == sends_initial_events_) return;
    stop();
    sends_initial_events_ = sends_initial_events;
    auto arguments = command("apiserver");
    arguments.push_back(fmt::format("--feature-gates=WatchList={}", sends_initial_events));
    server_.emplace(arguments, folder / "apiserver.log", [this] { return is_ready(); });
  }
  bool is_ready() const {
    Loop loop;
    Client client(loop, config());
    const Request request{.path = "/readyz"};
    return error_of([&] { finish(loop, client.stream(request, [](std::string_view) {})); }) == "no error";
  }

  // How many requests had this in their URL.
  int requests(const std::string& part) const { return count(read_file(folder / "audit.log"), part); }

  Folder folder;

 private:
  std::vector<std::string> command(const char* step) const {
    return {OVENBIRD_CONTROL_PLANE, step, folder.path(), own_address()};
  }

  std::optional<Daemon> etcd_;
  std::optional<Daemon> server_;
  int etcd_starts_ = 0;
  bool sends_initial_events_ = true;
};

ControlPlane& control_plane() {
  static ControlPlane shared;
  return shared;
}

// The view of a ConfigMap.
struct Item {
  Key key;
  std::string value;

  static Item read(JsonValue object, Head& head) {
    Item item;
    object.fields([&](std::string_view section, JsonValue fields) {
      if (section == "data") fields.field("value", [&](JsonValue value) { item.value = value.text(); });
      if (section == "metadata")
        fields.fields([&](std::string_view field, JsonValue value) { head.read(field, value); });
    });
    return item;
  }
  bool operator==(const Item&) const = default;
};

class Items : public Sink {
 public:
  void upsert(JsonValue object, Head& head) override { store.upsert(object, head); }
  void erase(const Key& key) override { store.erase(key); }
  void begin_list() override { store.begin_list(); }
  void end_list() override {
    store.end_list();
    ++lists;
  }
  std::string str() const {
    return join(store.all(), " ", [](const auto& entry) { return entry.first.name + "=" + entry.second.value; });
  }

  int lists = 0;
  int changes = 0;
  Store<Item> store{[this](const Item*, const Item*) { ++changes; }};
};

// Each test has a namespace of its own.
class Api : public ::testing::Test {
 protected:
  void SetUp() override {
    plane.start(sends_initial_events());
    static int tests = 0;
    name_space = fmt::format("test-{}-ns", ++tests);
    finish(loop, admin.create("/api/v1/namespaces", {{"metadata", {{"name", name_space}}}}));
  }
  virtual bool sends_initial_events() const { return true; }

  bool eventually(const std::function<bool()>& condition) { return testing::eventually(loop, condition); }
  json::object get(const std::string& path) { return finish(loop, admin.get(path)); }
  void remove(const std::string& path) { finish(loop, admin.send({.method = "DELETE", .path = path})); }

  std::string item_path(std::string_view name = {}) const { return kConfigMaps.path(name_space, name); }
  json::object put(const std::string& name, const std::string& value, const char* manager = "test") {
    const json::object object{{"apiVersion", "v1"},
                              {"kind", "ConfigMap"},
                              {"metadata", {{"name", name}, {"labels", {{"value", value}}}}},
                              {"data", {{"value", value}}}};
    return finish(loop, admin.apply(item_path(name), object, manager));
  }
  Reference make_node(const std::string& name) {
    const json::object node = finish(loop, admin.create(kNodes.path(), {{"metadata", {{"name", name}}}}));
    return {&kNodes, {.name = name}, find_text(node, {"metadata", "uid"})};
  }
  std::string note_on(const Reference& node) {
    return find_text(get(kNodes.path({}, node.key.name)), {"metadata", "annotations", "note"});
  }

  // The user that the server takes the client for, or the error.
  std::string who(Client& client) {
    try {
      const json::object review =
          finish(loop, client.create("/apis/authentication.k8s.io/v1/selfsubjectreviews", {}));
      return find_text(review, {"status", "userInfo", "username"});
    } catch (const Error& error) {
      return error.what();
    }
  }
  std::string who(const Config& config) {
    Client client(loop, config);
    return who(client);
  }

  // The relay's address is not in the server's certificate.
  Config through_relay() {
    Config config = plane.config();
    config.server.url = "https://" + address(1).str();
    config.server.tls_name = "api.test";
    return config;
  }

  // The plugin prints the file `answer`, and notes each run.
  Config with_plugin() {
    Config config = plane.config("");
    config.user.exec = {
        .arguments = {files.write("plugin", "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >>\"$RUNS\"\ncat \"$1\"\n"),
                      files / "answer"},
        .environment = {{"RUNS", files.write("runs", "")}},
        .api_version = "client.authentication.k8s.io/v1"};
    return config;
  }
  void answer(const json::object& status) {
    files.write("answer", json::serialize(json::object{{"status", status}}));
  }
  int plugin_runs() const { return count(read_file(files / "runs"), "ExecCredential"); }

  ControlPlane& plane = control_plane();
  Relay relay{address(1), address(0)};
  Folder files;
  Loop loop;
  Client admin{loop, plane.config()};
  std::string name_space;
};

TEST_F(Api, TrustsOnlyTheGivenAuthority) {
  Config config = plane.config();
  config.server.authority = {.data = read_file(plane.folder / "ca.crt")};
  EXPECT_EQ(who(config), "admin");
  config.server.authority = {.path = plane.folder / "other-ca.crt"};
  EXPECT_THAT(who(config), HasSubstr("certificate problem"));
  config.server.authority = {};
  EXPECT_THAT(who(config), HasSubstr("certificate problem"));
  config.server.skip_verification = true;
  EXPECT_EQ(who(config), "admin");
}

TEST_F(Api, ChecksTheServersName) {
  Config config = through_relay();
  EXPECT_EQ(who(config), "admin");
  for (const char* name : {"", "other.test"}) {
    config.server.tls_name = name;
    EXPECT_THAT(who(config), HasSubstr("no alternative certificate subject name matches"));
  }
}

TEST_F(Api, PresentsAClientCertificate) {
  Config config = plane.config("");
  config.user.certificate = {.data = read_file(plane.folder / "carol.crt")};
  config.user.key = {.data = read_file(plane.folder / "carol.key")};
  EXPECT_EQ(who(config), "carol");
}

TEST_F(Api, PicksUpARenewedCertificateOnceTheOldOneIsRefused) {
  Config config = plane.config("");
  const auto install = [&](const std::string& name) {
    config.user.certificate.path = files.write("crt", read_file(plane.folder / (name + ".crt")));
    config.user.key.path = files.write("key", read_file(plane.folder / (name + ".key")));
  };
  install("stranger");
  Client client(loop, config);
  EXPECT_THAT(who(client), HasSubstr("401"));
  install("carol");
  EXPECT_EQ(who(client), "carol");
}

TEST_F(Api, FollowsARotatedTokenFile) {
  Config config = plane.config("");
  config.user.token_file = files.write("token", "alice-token\n");
  Client client(loop, config);
  EXPECT_EQ(who(client), "alice");
  files.write("token", "bob-token");
  EXPECT_EQ(who(client), "bob");
  files.write("token", "revoked");
  EXPECT_EQ(who(client), "the API server answered 401: Unauthorized");
}

TEST_F(Api, Impersonates) {
  Config config = plane.config();
  config.user.impersonation_headers = {"Impersonate-User: dave"};
  EXPECT_EQ(who(config), "dave");
}

TEST_F(Api, RunsAnExecPluginAgainOnlyWhenItsAnswerHasExpired) {
  Client client(loop, with_plugin());
  answer({{"token", "alice-token"}, {"expirationTimestamp", "2001-01-01T00:00:00Z"}});
  EXPECT_EQ(who(client), "alice");
  answer({{"token", "bob-token"}, {"expirationTimestamp", "9999-01-01T00:00:00Z"}});
  EXPECT_EQ(who(client), "bob");
  EXPECT_EQ(who(client), "bob");
  EXPECT_EQ(plugin_runs(), 2);
}

TEST_F(Api, RunsAnExecPluginAgainAfterA401) {
  Config config = with_plugin();
  // It answers with a revoked token first, and with a certificate the next time.
  files.write("plugin", "#!/bin/sh\ncat \"$1\"\nmv \"$1.next\" \"$1\" || true\n");
  answer({{"clientCertificateData", read_file(plane.folder / "carol.crt")},
          {"clientKeyData", read_file(plane.folder / "carol.key")}});
  files.write("answer.next", read_file(files / "answer"));
  answer({{"token", "revoked"}});
  EXPECT_EQ(who(config), "carol");
}

TEST_F(Api, TellsAnExecPluginOfTheClusterIfItAsks) {
  Config config = with_plugin();
  config.user.exec->wants_cluster_info = true;
  answer({{"token", "alice-token"}});
  EXPECT_EQ(who(config), "alice");
  EXPECT_EQ(find_text(parse_object(read_file(files / "runs")), {"spec", "cluster", "server"}), config.server.url);
}

TEST_F(Api, ReportsAFailingExecPluginAndRecovers) {
  Config config = with_plugin();
  Client client(loop, config);
  EXPECT_THAT(who(client), ContainsRegex("exec plugin failed: .* exited with status 1: cat: "));
  answer({});
  EXPECT_THAT(who(client), HasSubstr("neither a token nor a certificate"));
  answer({{"token", "alice-token"}});
  EXPECT_EQ(who(client), "alice");

  config.user.exec->arguments = {files / "absent"};
  config.user.exec->install_hint = "Install it\nfirst.";
  EXPECT_THAT(who(config), HasSubstr("No such file or directory; Install it first."));
}

TEST_F(Api, MergePatchChangesWhatItNamesAndHonoursAPrecondition) {
  const std::string first = find_text(put("a", "1"), {"metadata", "resourceVersion"});
  const json::object patched = finish(loop, admin.merge_patch(item_path("a"), {{"data", {{"more", "2"}}}}));
  EXPECT_EQ(json::serialize(patched.at("data")), R"({"more":"2","value":"1"})");
  const json::object stale{{"metadata", {{"resourceVersion", first}}}, {"data", nullptr}};
  EXPECT_THAT(error_of([&] { finish(loop, admin.merge_patch(item_path("a"), stale)); }), HasSubstr("409"));
}

TEST_F(Api, ApplyTakesOverFieldsAndChangesNothingTheSecondTime) {
  put("a", "1", "someone");
  const json::object taken = put("a", "2", "our manager");
  EXPECT_EQ(find_text(taken, {"data", "value"}), "2");
  EXPECT_THAT(json::serialize(taken), HasSubstr(R"("manager":"our manager")"));
  EXPECT_TRUE(put("a", "2", "our manager") == taken);
}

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
  ASSERT_TRUE(eventually([&] { return !watch.trouble().empty(); }));
  put("b", "2");
  remove(item_path("a"));
  relay.set_down(false);
  ASSERT_TRUE(eventually([&] { return items.str() == "b=2"; }));
  EXPECT_EQ(items.lists, 1);
}

TEST_F(Api, WatchIsOutOfTroubleBeforeItsNextEvent) {
  Client client(loop, through_relay());
  Items items;
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space});
  ASSERT_TRUE(eventually([&] { return items.store.synced(); }));
  relay.set_down(true);
  ASSERT_TRUE(eventually([&] { return !watch.trouble().empty(); }));
  relay.set_down(false);
  // Sooner than the minute after which a bookmark comes.
  EXPECT_TRUE(loop.run_until([&] { return watch.trouble().empty(); }, after(40s)));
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
    const Request request{.path = unseen + "&watch=true&allowWatchBookmarks=true&timeoutSeconds=3&resourceVersion=" +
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
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space, .patience = 1s});
  ASSERT_TRUE(eventually([&] { return items.store.synced(); }));
  relay.silence();
  put("a", "1");
  ASSERT_TRUE(eventually([&] { return watch.trouble().contains("the connection went silent"); }));
  EXPECT_TRUE(eventually([&] { return items.str() == "a=1"; }));
  EXPECT_EQ(items.lists, 1);
}

TEST_F(Api, WatchSaysWhenItIsForbidden) {
  Client client(loop, plane.config("alice-token"));
  Items items;
  const Watch watch(client, kConfigMaps, items, {.name_space = name_space});
  ASSERT_TRUE(eventually([&] { return !watch.trouble().empty(); }));
  EXPECT_THAT(watch.trouble(), ContainsRegex("403: .*alice.* cannot watch"));
  EXPECT_FALSE(items.store.synced());
}

class Election : public Api {
 protected:
  Lease candidate(Client& client, const char* identity, std::chrono::seconds term) {
    return {client, {name_space, "leader"}, identity, term};
  }
  std::string path() const { return kLeases.path(name_space, "leader"); }
  std::string spec(const char* field) { return find_text(get(path()), {"spec", field}); }
  Task<> keep(Lease& lease) {
    co_await lease.keep();
    ended = true;
  }

  bool ended = false;
};

TEST_F(Election, OneLeadsBeyondItsTermAndHandsOverOnRelease) {
  Lease a = candidate(admin, "a", 3s);
  Lease b = candidate(admin, "b", 3s);
  finish(loop, a.acquire());
  loop.spawn(keep(a));
  loop.spawn(b.acquire());
  EXPECT_FALSE(loop.run_until([&] { return b.held() || !a.held(); }, after(4s)));
  EXPECT_EQ(spec("holderIdentity"), "a");

  finish(loop, a.release());
  EXPECT_FALSE(a.held());
  EXPECT_NE(spec("holderIdentity"), "a");
  ASSERT_TRUE(eventually([&] { return b.held() && ended; }));
  EXPECT_EQ(spec("holderIdentity"), "b");
  EXPECT_EQ(find_integer(get(path()), {"spec", "leaseTransitions"}), 1);
}

TEST_F(Election, ALeaderThatIsCutOffStopsBeforeAnotherTakesOver) {
  Client far(loop, through_relay());
  Lease a = candidate(far, "a", 3s);
  Lease b = candidate(admin, "b", 3s);
  finish(loop, a.acquire());
  loop.spawn(keep(a));
  loop.spawn(b.acquire());
  relay.set_down(true);
  ASSERT_TRUE(eventually([&] { return b.held(); }));
  EXPECT_FALSE(a.held());
  EXPECT_TRUE(ended);
  EXPECT_NE(a.trouble(), "");
}

TEST_F(Election, ALeaderRestoresADeletedLeaseAndYieldsATakenOne) {
  Lease a = candidate(admin, "a", 4s);
  finish(loop, a.acquire());
  loop.spawn(keep(a));
  remove(path());
  ASSERT_TRUE(eventually([&] { return !find_array(get(kLeases.path(name_space)), {"items"}).empty(); }));
  EXPECT_TRUE(a.held());

  finish(loop, admin.merge_patch(path(), {{"spec", {{"holderIdentity", "b"}}}}));
  ASSERT_TRUE(eventually([&] { return ended; }));
  EXPECT_EQ(spec("holderIdentity"), "b");
}

TEST_F(Api, EventsAreRecordedOnceAndSurviveAnOutage) {
  Client client(loop, through_relay());
  EventRecorder events(client, "tester", "host");
  const Reference pod{&kPods, {name_space, "web.1"}, "uid-1"};
  relay.set_down(true);
  for (const char* message : {"first", "first", "second"}) events.warn(pod, "Trouble", message);
  EXPECT_NE(who(client), "admin");
  relay.set_down(false);

  json::array recorded;
  ASSERT_TRUE(eventually([&] {
    recorded = find_array(get(kEvents.path(name_space) + "?fieldSelector=involvedObject.uid=uid-1"), {"items"});
    return json::serialize(recorded).contains("second");
  }));
  ASSERT_EQ(recorded.size(), 2U);
  const json::object& event = as_object(recorded[0]);
  EXPECT_EQ(find_text(event, {"type"}), "Warning");
  EXPECT_EQ(find_text(event, {"reason"}), "Trouble");
  EXPECT_EQ(find_text(event, {"involvedObject", "name"}), "web.1");
}

TEST_F(Api, AnnotatorWritesTheLatestValueOnceItMay) {
  const Reference node = make_node(name_space);
  int asked = 0;
  bool allowed = false;
  Annotator annotator(admin, [&] { return ++asked > 0 && allowed; });
  annotator.set(node, {{"note", "old"}});
  ASSERT_TRUE(eventually([&] { return asked >= 2; }));
  EXPECT_EQ(note_on(node), "");
  annotator.set(node, {{"note", "new"}});
  allowed = true;
  EXPECT_TRUE(eventually([&] { return note_on(node) == "new"; }));
  EXPECT_EQ(plane.requests("/nodes/" + name_space + "/status"), 1);
}

TEST_F(Api, AnnotatorGivesUpOnAnObjectThatWasDeletedOrReplaced) {
  const Reference deleted = make_node(name_space + "-a");
  const Reference replaced = make_node(name_space + "-b");
  const Reference other = make_node(name_space + "-c");
  for (const Reference& node : {deleted, replaced}) remove(kNodes.path({}, node.key.name));
  const Reference successor = make_node(replaced.key.name);

  Annotator annotator(admin);
  for (const Reference& node : {deleted, replaced}) annotator.set(node, {{"note", "late"}});
  // Objects take turns, so anything still unwritten is tried between these.
  for (const char* value : {"1", "2", "3"}) {
    annotator.set(other, {{"note", value}});
    ASSERT_TRUE(eventually([&] { return note_on(other) == value; }));
  }
  EXPECT_EQ(note_on(successor), "");
  for (const Reference& node : {deleted, replaced}) EXPECT_EQ(plane.requests(node.key.name + "/status"), 1);
}

TEST_F(Api, AnnotatorGoesOnPastAnObjectThatIsRefused) {
  const Reference refused = make_node(name_space + "-a");
  const Reference other = make_node(name_space + "-b");
  Annotator annotator(admin);
  annotator.set(refused, {{"not a name", "1"}});
  annotator.set(other, {{"note", "1"}});
  EXPECT_TRUE(eventually([&] { return note_on(other) == "1"; }));
  EXPECT_TRUE(eventually([&] { return plane.requests(refused.key.name + "/status") >= 2; }));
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
  ASSERT_TRUE(eventually([&] { return !live_watch.trouble().empty(); }));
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

TEST_F(ApiWithoutInitialEvents, WatchListsInPagesAndThenFollows) {
  for (const char* name : {"a", "b", "c", "d", "e"}) put(name, "1");
  Items items;
  const Watch watch(admin, kConfigMaps, items, {.name_space = name_space, .page_size = 2});
  ASSERT_TRUE(eventually([&] { return items.store.synced(); }));
  EXPECT_EQ(items.str(), "a=1 b=1 c=1 d=1 e=1");
  EXPECT_EQ(plane.requests(item_path() + "?limit=2"), 3);
  EXPECT_EQ(watch.trouble(), "");

  remove(item_path("c"));
  EXPECT_TRUE(eventually([&] { return items.str() == "a=1 b=1 d=1 e=1"; }));
  EXPECT_EQ(items.lists, 1);
}

// A real server cannot be made to be busy on cue, so a stand-in gives these answers.
class BusyServer : public ::testing::Test {
 protected:
  Loop loop;
  std::vector<HttpReply> replies;  // The last one is repeated.
  std::vector<Deadline> arrivals;
  HttpServer server{loop, address(2), [this](std::string_view) {
                      arrivals.push_back(Clock::now());
                      return replies[std::min(arrivals.size(), replies.size()) - 1];
                    }};
  Client client{loop, {.server = {.url = "http://" + address(2).str()}}};
};

TEST_F(BusyServer, ARequestWaitsForAsLongAsItIsTold) {
  replies = {{.status = 429, .headers = {{"Retry-After", "1"}}}, {.status = 503}, {.body = R"({"a":"b"})"}};
  EXPECT_EQ(find_text(finish(loop, client.get("/")), {"a"}), "b");
  ASSERT_EQ(arrivals.size(), 3U);
  EXPECT_GE(arrivals[1] - arrivals[0], 1s);
  EXPECT_GE(arrivals[2] - arrivals[1], 200ms);
}

TEST_F(BusyServer, ARequestGivesUpAndACreationIsNeverRepeated) {
  replies = {{.status = 502, .body = "<h1>Bad\ngateway</h1>"}};
  EXPECT_EQ(error_of([&] { finish(loop, client.create("/", {})); }),
            R"(the API server answered 502: "<h1>Bad\x0agateway</h1>")");
  EXPECT_EQ(arrivals.size(), 1U);
  EXPECT_THAT(error_of([&] { finish(loop, client.get("/")); }), HasSubstr("502"));
  EXPECT_EQ(arrivals.size(), 5U);
}

TEST_F(BusyServer, AWatchBacksOff) {
  replies = {{.status = 429, .headers = {{"Retry-After", "1"}}}, {.status = 503}, {.status = 200}, {.status = 503}};
  Items items;
  const Watch watch(client, kConfigMaps, items);
  ASSERT_TRUE(eventually(loop, [&] { return arrivals.size() == 4; }));
  EXPECT_GE(arrivals[1] - arrivals[0], 1s);
  EXPECT_GE(arrivals[2] - arrivals[1], 200ms);
  EXPECT_GE(arrivals[3] - arrivals[2], 400ms);
  EXPECT_FALSE(items.store.synced());
}

}  // namespace
}  // namespace ovenbird::kube
