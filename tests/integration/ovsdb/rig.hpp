// A real ovsdb-server with OVN's Northbound schema, and our client for it.
#pragma once

#include <algorithm>
#include <filesystem>

#include "base/process.hpp"
#include "network/model/ovn_tables.hpp"
#include "ovsdb/database.hpp"
#include "support/servers.hpp"
#include "support/support.hpp"

namespace ovenbird::ovsdb {

namespace nb = network::nb;

// Everything here goes through Open vSwitch's own tools and the server's log, not through our client.
class Server {
 public:
  Server() { wipe(); }

  void stop() { daemon_.reset(); }
  void restart() {
    stop();
    std::filesystem::remove(socket());
    daemon_.emplace(
        std::vector<std::string>{"ovsdb-server", folder_ / "nb.db", "--remote=punix:" + socket(),
                                 "--remote=db:OVN_Northbound,NB_Global,connections",
                                 "--unixctl=" + folder_ / "control", "-vsyslog:off", "-vjsonrpc:console:dbg"},
        folder_ / "log", [this] { return client({"list-dbs"}).contains("OVN_Northbound"); });
  }
  void wipe() {
    stop();
    std::filesystem::remove(folder_ / "nb.db");
    run_command({{"ovsdb-tool", "create", folder_ / "nb.db",
                  environment("OVENBIRD_TEST_ROOT") + "/usr/share/ovn/ovn-nb.ovsschema"}});
    restart();
  }
  void signal(int number) const { daemon_->signal(number); }

  std::string socket() const { return folder_ / "nb.sock"; }
  std::string log() const { return read_file(folder_ / "log", 256 * kMebibyte); }
  int logged(std::string_view text) const { return support::count(log(), text); }
  int writes() const { return logged(R"("comment":"ovenbird")"); }
  int monitors() const { return logged(R"(received request, method="monitor_cond",)"); }

  std::string dump() const { return client({"dump", "--format=csv"}); }
  std::string transact(const std::string& operations) const {
    return client({"transact", R"(["OVN_Northbound",)" + operations + "]"});
  }
  std::string nbctl(std::string_view words) const {
    Command command{{"ovn-nbctl", "--db=unix:" + socket(), "--bare"}};
    for (const std::string_view word : split(words, ' ')) command.arguments.emplace_back(word);
    return std::string(trim(run_command(command)));
  }
  // In order, with spaces between.
  std::string names(const std::string& table) const {
    const std::string listing = nbctl("--columns=name list " + table);
    auto found = split(listing, '\n');
    std::ranges::sort(found);
    return join(found, " ");
  }
  std::string ports() const { return names("Logical_Switch_Port"); }

 private:
  std::string client(std::vector<std::string> words) const {
    words.insert(words.begin() + 1, "unix:" + socket());
    words.insert(words.begin(), "ovsdb-client");
    return run_command({words});
  }

  support::Folder folder_;
  std::optional<support::Daemon> daemon_;
};

struct Client {
  explicit Client(Remote remote, Database::Options options = {})
      : database(loop, nb::kSchema, std::move(remote), std::move(options)) {}

  bool commit() {
    return support::eventually(loop, [this] { return database.reached(database.revision()); });
  }
  // The server answers in order, so once it has taken a write of ours, the replica has every earlier edit.
  bool settle() {
    for (const bool present : {true, false}) {
      Rows rows("barrier");
      if (present) rows.add(nb::kRouter, "barrier");
      database.set(std::move(rows));
      if (!commit()) return false;
    }
    return true;
  }

  Loop loop;
  Database database;
};

}  // namespace ovenbird::ovsdb
