// A real kube-apiserver with etcd, which the tests of this folder share.
#pragma once

#include <gtest/gtest.h>

#include "base/files.hpp"
#include "base/process.hpp"
#include "kube/client.hpp"
#include "kube/store.hpp"
#include "support/servers.hpp"
#include "support/support.hpp"

namespace ovenbird::kube {

inline constexpr Resource kConfigMaps{"v1", "configmaps", "ConfigMap"};

inline SocketAddress address(int index) { return {IpAddress::from(support::own_address(index)), 16443}; }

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
      return support::count(read_file(folder / "etcd.log"), "ready to serve client requests") > starts;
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
    return support::error_of(
               [&] { support::finish(loop, client.stream(request, [](std::string_view) {})); }) == "no error";
  }

  // How many requests had this in their URL.
  int requests(const std::string& part) const {
    return support::count(read_file(folder / "audit.log"), part);
  }

  support::Folder folder;

 private:
  std::vector<std::string> command(const char* step) const {
    return {OVENBIRD_CONTROL_PLANE, step, folder.path(), support::own_address()};
  }

  std::optional<support::Daemon> etcd_;
  std::optional<support::Daemon> server_;
  int etcd_starts_ = 0;
  bool sends_initial_events_ = true;
};

inline ControlPlane& control_plane() {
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
  void keep(const Key& key) override { store.keep(key); }
  void begin_list() override { store.begin_list(); }
  void end_list() override {
    store.end_list();
    ++lists;
  }
  std::string str() const {
    return join(store.all(), " ",
                [](const auto& entry) { return entry.first.name + "=" + entry.second.value; });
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
    support::finish(loop, admin.create("/api/v1/namespaces", {{"metadata", {{"name", name_space}}}}));
  }
  virtual bool sends_initial_events() const { return true; }

  bool eventually(const std::function<bool()>& condition) { return support::eventually(loop, condition); }
  json::object get(const std::string& path) { return support::finish(loop, admin.get(path)); }
  void remove(const std::string& path) {
    support::finish(loop, admin.send({.method = "DELETE", .path = path}));
  }

  std::string item_path(std::string_view name = {}) const { return kConfigMaps.path(name_space, name); }
  json::object put(const std::string& name, const std::string& value, const char* manager = "test") {
    const json::object object{{"apiVersion", "v1"},
                              {"kind", "ConfigMap"},
                              {"metadata", {{"name", name}, {"labels", {{"value", value}}}}},
                              {"data", {{"value", value}}}};
    return support::finish(loop, admin.apply(item_path(name), object, manager));
  }
  // The relay's address is not in the server's certificate.
  Config through_relay() {
    Config config = plane.config();
    config.server.url = "https://" + address(1).str();
    config.server.tls_name = "api.test";
    return config;
  }

  ControlPlane& plane = control_plane();
  support::Relay relay{address(1), address(0)};
  Loop loop;
  Client admin{loop, plane.config()};
  std::string name_space;
};

}  // namespace ovenbird::kube
