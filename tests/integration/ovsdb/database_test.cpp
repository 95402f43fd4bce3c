// The OVSDB client against a real ovsdb-server with OVN's Northbound schema.
#include "ovsdb/database.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "integration/ovsdb/rig.hpp"

namespace ovenbird::ovsdb {
namespace {

using namespace support;
using ::testing::HasSubstr;
using ::testing::Not;

RowId switch_id() { return RowId::of("topology", nb::kSwitch, "node"); }
RowId group_id() { return RowId::of("topology", nb::kLoadBalancerGroup, "services"); }

Rows topology() {
  Rows rows("topology");
  rows.add(nb::kSwitch, "node").set_map("other_config", {{"subnet", "10.244.0.0/24"}});
  rows.add(switch_id(), "load_balancer_group", nb::kLoadBalancerGroup, "services");
  return rows;
}

Rows pod(const std::string& name, const std::string& address = "10.244.0.3") {
  Rows rows("pod " + name);
  rows.add(switch_id(), "ports", nb::kSwitchPort, name)
      .set_all("addresses", {"0a:58:00:00:00:01 " + address});
  return rows;
}

Rows service(const std::string& name, const std::string& protocol = "tcp") {
  Rows rows("service " + name);
  rows.add(group_id(), "load_balancer", nb::kLoadBalancer, name)
      .set("protocol", protocol)
      .set_map("vips", {{"10.96.0.1:80", "10.244.0.3:80"}});
  return rows;
}

class OvsdbServer : public ::testing::Test {
 protected:
  Database& start(Database::Options options = {}) {
    options.rank = [](const std::string& owner) { return owner == "topology" ? 0 : 1; };
    client.emplace(server.socket(), std::move(options));
    return client->database;
  }
  // A switch with the ports a and b, and the load balancer web.
  Database& start_with_rows(Database::Options options = {}) {
    Database& database = start(std::move(options));
    for (const Rows& rows : {topology(), pod("a"), pod("b"), service("web")}) database.set(rows);
    database.allow_pruning();
    EXPECT_TRUE(client->commit());
    return database;
  }
  bool eventually(const std::function<bool()>& condition) {
    return support::eventually(client->loop, condition);
  }

  Server server;
  std::optional<Client> client;
};

TEST_F(OvsdbServer, WritesAllOwnersInOneTransaction) {
  start_with_rows();
  EXPECT_EQ(server.writes(), 1);
  EXPECT_EQ(server.ports(), "a b");
  EXPECT_EQ(server.nbctl("lsp-get-addresses a"), "0a:58:00:00:00:01 10.244.0.3");
  EXPECT_THAT(server.nbctl("lsp-get-ls a"), HasSubstr("(node)"));
  EXPECT_THAT(server.nbctl("lb-list"), HasSubstr("10.96.0.1:80"));
}

TEST_F(OvsdbServer, TextSurvivesTheRoundTrip) {
  const std::string odd = "\"quoted\" \\ {[ \n\t\x01 é 🐦";
  Rows rows("odd");
  rows.add(nb::kSwitch, odd).set_map("other_config", {{odd, odd}});
  Database& database = start();
  database.set(rows);
  ASSERT_TRUE(client->commit());
  const Row* row = database.replica().find(nb::kSwitch, odd);
  ASSERT_NE(row, nullptr);
  EXPECT_TRUE(*row == rows.rows.front());
}

TEST_F(OvsdbServer, ReplicaFollowsEveryKindOfColumn) {
  server.nbctl("ls-add s -- lsp-add s p -- lsp-set-addresses p unknown router -- lsp-set-options p a=1 b=2");
  server.nbctl("lb-add l 10.0.0.1:80 10.0.0.2:80 tcp");
  const Replica& replica = start().replica();
  const auto port = [&] { return replica.find(nb::kSwitchPort, "p"); };
  const auto protocol = [&] { return (*replica.find(nb::kLoadBalancer, "l"))["protocol"].text(); };
  ASSERT_TRUE(eventually([&] { return port() != nullptr; }));
  EXPECT_EQ(protocol(), "tcp");

  server.nbctl("lsp-set-type p remote -- lsp-set-addresses p router dynamic -- lsp-set-options p b=3 c=4");
  ASSERT_TRUE(eventually([&] { return (*port())["type"].text() == "remote"; }));
  EXPECT_TRUE((*port())["addresses"] == Datum(std::vector<Atom>{"dynamic", "router"}));
  EXPECT_TRUE((*port())["options"] == Datum(StringMap{{"b", "3"}, {"c", "4"}}));

  server.nbctl("set Load_Balancer l protocol=udp");
  EXPECT_TRUE(eventually([&] { return protocol() == "udp"; }));
  server.nbctl("clear Load_Balancer l protocol");
  EXPECT_TRUE(eventually([&] { return protocol().empty(); }));
  server.nbctl("ls-del s");
  EXPECT_TRUE(eventually([&] { return port() == nullptr && replica.find(nb::kSwitch) == nullptr; }));
  EXPECT_EQ(server.writes(), 0);
}

TEST_F(OvsdbServer, AnswersTheServersEchoOverTcp) {
  server.nbctl("--inactivity-probe=1000 set-connection ptcp:16641:" + own_address());
  client.emplace(parse_remote("tcp:" + own_address() + ":16641"));
  // The server hangs up rather than ask again when an echo goes unanswered.
  ASSERT_TRUE(eventually([&] { return server.logged(R"(received reply, result=[], id="echo")") >= 2; }));
  EXPECT_TRUE(client->database.connected());
}

TEST_F(OvsdbServer, ProbesAQuietServerAndGivesUpOnOneThatHangs) {
  Database& database = start_with_rows({.probe_interval = 500ms});
  ASSERT_TRUE(eventually([&] { return server.logged(R"(received request, method="echo")") >= 2; }));
  EXPECT_EQ(server.monitors(), 1);

  server.signal(SIGSTOP);
  database.set(pod("c"));
  ASSERT_TRUE(eventually([&] { return !database.connected(); }));
  EXPECT_THAT(database.last_error(), HasSubstr("the server does not answer"));
  EXPECT_FALSE(database.reached(database.revision()));

  server.signal(SIGCONT);
  ASSERT_TRUE(client->settle());
  EXPECT_EQ(server.ports(), "a b c");
}

TEST_F(OvsdbServer, CatchesUpAfterTheServerWasDown) {
  Database& database = start_with_rows();
  server.stop();
  database.set(Rows("pod a"));
  database.set(pod("c"));
  ASSERT_TRUE(
      eventually([&] { return database.last_error().contains("cannot connect to " + server.socket()); }));
  server.restart();
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.ports(), "b c");
  EXPECT_EQ(database.last_error(), "");
}

TEST_F(OvsdbServer, RefillsAWipedDatabase) {
  start_with_rows();
  const std::string before = server.dump();
  server.wipe();
  ASSERT_TRUE(eventually([&] { return server.writes() == 2; }));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.dump(), before);
}

TEST_F(OvsdbServer, ARestartOfEitherSideWritesNothing) {
  start_with_rows();
  start_with_rows();
  server.restart();
  ASSERT_TRUE(eventually([&] { return server.monitors() == 3; }));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.writes(), 1);
}

TEST_F(OvsdbServer, RepairsDrift) {
  server.nbctl("init");
  start_with_rows();
  const std::string before = server.dump();
  for (const char* edit :
       {"lsp-set-addresses a unknown", "lsp-set-type a remote", "lsp-set-options a extra=1", "lsp-del b",
        "set Logical_Switch_Port a name=renamed", "clear Logical_Switch_Port a external_ids", "lb-del web",
        "clear Load_Balancer web protocol", "clear Logical_Switch node load_balancer_group", "ls-del node"}) {
    server.nbctl(edit);
    ASSERT_NE(server.dump(), before) << edit;
    ASSERT_TRUE(eventually([&] { return server.dump() == before; })) << edit;
  }
}

TEST_F(OvsdbServer, LeavesAnotherProgramsRowsAndReferencesAlone) {
  start_with_rows();
  server.nbctl("ls-add theirs -- lsp-add theirs p -- lsp-add node guest -- acl-add node to-lport 5 ip4 drop");
  server.nbctl("set Logical_Switch_Port a external_ids:note=theirs -- ls-lb-add theirs web");
  server.nbctl("add Logical_Switch theirs load_balancer_group " + group_id().uuid.str());
  const std::string before = server.dump();
  ASSERT_TRUE(client->settle());
  EXPECT_EQ(server.dump(), before);
  Database& database = start_with_rows();
  EXPECT_EQ(server.dump(), before);

  for (const char* owner : {"pod a", "pod b"}) database.set(Rows(owner));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.ports(), "guest p");

  // A reference cannot outlive its row.
  for (const char* owner : {"service web", "topology"}) database.set(Rows(owner));
  EXPECT_TRUE(eventually([&] { return server.names("Load_Balancer_Group").empty(); }));
  EXPECT_EQ(server.names("Logical_Switch"), "theirs");
}

TEST_F(OvsdbServer, AmendsAndJoinsAnotherProgramsRow) {
  const std::string uuid = server.nbctl("create Logical_Switch name=theirs external_ids:a=1");
  const RowId theirs{&nb::kSwitch, *Uuid::parse(uuid)};
  Rows rows("guest");
  rows.amend(theirs).set_map("external_ids", {{"b", "2"}});
  rows.add(theirs, "ports", nb::kSwitchPort, "guest");
  start().set(rows);
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.nbctl("--columns=external_ids list Logical_Switch theirs"), "a=1 b=2");
  EXPECT_EQ(server.ports(), "guest");

  start().allow_pruning();
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.ports(), "");
  EXPECT_EQ(server.names("Logical_Switch"), "theirs");
}

TEST_F(OvsdbServer, PrunesNothingUntilAllowed) {
  start_with_rows();
  Database& database = start();
  database.set(topology());
  database.set(pod("c"));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.ports(), "a b c");
  EXPECT_EQ(server.names("Load_Balancer"), "web");

  database.allow_pruning();
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.ports(), "c");
  EXPECT_EQ(server.names("Load_Balancer"), "");
}

TEST_F(OvsdbServer, ChangesALargeSetByNamingOnlyTheDifference) {
  Database& database = start_with_rows();
  for (int i = 0; i < 2000; ++i) database.set(pod(fmt::format("p{}", i)));
  ASSERT_TRUE(client->commit());
  const std::size_t logged = server.log().size();

  database.set(Rows("pod p7"));
  database.set(pod("new"));
  ASSERT_TRUE(client->commit());
  const std::string exchange = server.log().substr(logged);
  EXPECT_THAT(exchange, HasSubstr(R"("op":"mutate")"));
  EXPECT_THAT(exchange, Not(HasSubstr(RowId::of("pod p8", nb::kSwitchPort, "p8").uuid.str())));
  const std::string ports = server.nbctl("lsp-list node");
  EXPECT_EQ(split(ports, '\n').size(), 2002U);
  EXPECT_THAT(ports, Not(HasSubstr("(p7)")));
}

TEST_F(OvsdbServer, IsolatesARefusedOwnerWhileTheOthersCommit) {
  std::set<std::string> refused;
  Database& database = start({.on_refusal = [&](const auto& owner, const auto&) { refused.insert(owner); }});
  for (const Rows& rows : {topology(), pod("a"), pod("b"), service("bad", "smoke"), service("web")})
    database.set(rows);
  ASSERT_TRUE(client->commit());
  EXPECT_THAT(refused, ::testing::ElementsAre("service bad"));
  ASSERT_NE(database.refusal("service bad"), nullptr);
  EXPECT_THAT(*database.refusal("service bad"), HasSubstr("constraint violation"));
  EXPECT_EQ(server.ports(), "a b");
  EXPECT_EQ(server.names("Load_Balancer"), "web");

  database.set(service("bad", "udp"));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(database.refusal("service bad"), nullptr);
  EXPECT_EQ(server.names("Load_Balancer"), "bad web");
}

TEST_F(OvsdbServer, DoesNotHoldARefusalAgainstRowsThatReplacedTheRefusedOnes) {
  Database& database = start_with_rows();
  database.set(service("bad", "smoke"));
  // The third transaction is the one that tries the owner alone. It is corrected before the answer is read.
  ASSERT_TRUE(eventually([&] { return server.writes() >= 3; }));
  database.set(service("bad", "udp"));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(database.refusal("service bad"), nullptr);
  EXPECT_EQ(server.names("Load_Balancer"), "bad web");
}

TEST_F(OvsdbServer, TriesARefusedOwnerAgainOnceTheObstacleIsGone) {
  server.nbctl("ls-add theirs -- lsp-add theirs b");
  const Database& database = start_with_rows();
  ASSERT_NE(database.refusal("pod b"), nullptr);
  server.nbctl("ls-del theirs");
  EXPECT_TRUE(eventually([&] { return server.ports() == "a b"; }));
}

TEST_F(OvsdbServer, ARemovalGoesInOnlyWithWhatStandsInForRefusedRows) {
  Database& database = start_with_rows({.on_refusals_change = [&] {
    const bool is_refused = client->database.refusal("service new") != nullptr;
    if (is_refused) {
      EXPECT_EQ(server.names("Load_Balancer"), "web");
    }
    client->database.set(is_refused ? service("stand-in") : Rows("service stand-in"));
  }});
  database.set(Rows("service web"));
  database.set(service("new", "smoke"));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.names("Load_Balancer"), "stand-in");
  database.set(service("new"));
  EXPECT_TRUE(eventually([&] { return server.names("Load_Balancer") == "new"; }));
}

TEST_F(OvsdbServer, SomeRefusalsHoldEveryRemoval) {
  Database& database =
      start_with_rows({.holds_removals = [](const std::string& owner) { return owner == "service new"; }});
  for (const Rows& rows : {Rows("service web"), service("new", "smoke"), pod("c")}) database.set(rows);
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.names("Load_Balancer"), "web");
  EXPECT_EQ(server.ports(), "a b c");
  database.set(service("new"));
  EXPECT_TRUE(eventually([&] { return server.names("Load_Balancer") == "new"; }));
}

TEST_F(OvsdbServer, ACounterRisesOnlyWithTheLastOfTheRows) {
  server.nbctl("init");
  Database& database = start_with_rows({.on_refusal = [&](const auto&, const auto&) {
    EXPECT_EQ(server.nbctl("get NB_Global . nb_cfg"), "0");
  }});
  Rows barrier("barrier");
  barrier.amend(database.replica().find(nb::kGlobal)->id()).set("nb_cfg", 7);
  for (const Rows& rows : {barrier, service("bad", "smoke")}) database.set(rows);
  ASSERT_TRUE(client->commit());
  EXPECT_NE(database.refusal("service bad"), nullptr);
  EXPECT_EQ(server.nbctl("get NB_Global . nb_cfg"), "7");
}

TEST_F(OvsdbServer, RowsWaitForTheRowThatHoldsThem) {
  Database& database = start();
  database.set(pod("a"));
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.writes(), 0);
  database.set(topology());
  ASSERT_TRUE(client->commit());
  EXPECT_EQ(server.ports(), "a");
  EXPECT_EQ(server.writes(), 1);
}

// A random history: owners change their minds, someone else edits, and either side restarts.
class History : public OvsdbServer, public ::testing::WithParamInterface<int> {
 protected:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  std::string any(const char* prefix) { return prefix + std::to_string(below(4)); }

  Rows any_output() {
    const int kind = below(7);
    Rows rows = kind == 0  ? topology()
                : kind < 4 ? pod(any("p"), any("10.244.0."))
                           : service(any("s"), below(2) == 0 ? "tcp" : "udp");
    if (below(4) == 0) return Rows(rows.owner);
    for (int i = below(3); i > 0; --i) {
      rows.add(switch_id(), "acls", nb::kAcl, std::to_string(i))
          .set("direction", "to-lport")
          .set("priority", below(2))
          .set("match", any("tcp.dst == "))
          .set("action", "drop")
          .set_map("options", below(2) == 0 ? StringMap{} : StringMap{{any("key"), any("value")}});
    }
    return rows;
  }

  std::string any_edit() {
    const auto operation = [](const char* name, const char* table, const std::string& rest) {
      return fmt::format(R"({{"op":"{}","table":"{}",{}}})", name, table, rest);
    };
    const auto named = [&](const char* prefix) {
      return R"("where":[["name","==",")" + any(prefix) + "\"]]";
    };
    switch (below(8)) {
      case 0: return operation("delete", "Load_Balancer", named("s"));
      case 1: return operation("delete", "Logical_Switch", R"("where":[["name","==","node"]])");
      case 2: return operation("update", "Logical_Switch", R"("where":[],"row":{"ports":["set",[]]})");
      case 3: return operation("update", "Logical_Switch_Port", named("p") + R"(,"row":{"addresses":"x"})");
      case 4:
        return operation("update", "ACL", R"("where":[],"row":{"priority":9,"options":["map",[["a","b"]]]})");
      case 5: return operation("update", "Load_Balancer", named("s") + R"(,"row":{"vips":["map",[]]})");
      case 6:
        return operation("update", "Load_Balancer_Group", R"("where":[],"row":{"load_balancer":["set",[]]})");
      default:
        return operation("insert", "Load_Balancer",
                         fmt::format(R"("uuid":"{}","row":{{}})", Uuid::derive(any("left over")).str()));
    }
  }

  void start_over(const Server& on) {
    client.emplace(on.socket());
    for (const auto& [owner, rows] : wanted) client->database.set(rows);
    client->database.allow_pruning();
  }

  static void add_foreign_row(const Server& on) {
    on.transact(
        R"({"op":"insert","table":"Logical_Switch","uuid":"11111111-1111-4111-8111-111111111111","row":{"name":"theirs"}})");
  }

  void step() {
    const int choice = below(100);
    if (choice < 65) {
      const Rows rows = any_output();
      wanted.insert_or_assign(rows.owner, rows);
      client->database.set(rows);
    } else if (choice < 90) {
      server.transact(any_edit());
    } else if (choice < 96) {
      start_over(server);
    } else if (choice < 98) {
      server.restart();
    } else {
      server.wipe();
      add_foreign_row(server);
    }
    // A few turns of the loop, so that the next step finds the client in the middle of its work.
    int turns = below(12);
    client->loop.run_until([&] { return turns-- == 0; }, after(2ms));
  }

  std::map<std::string, Rows> wanted{{"topology", topology()}};

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(History, EndsWithWhatAFreshClientWrites) {
  add_foreign_row(server);
  for (int round = 0; round < 4; ++round) {
    SCOPED_TRACE(round);
    start_over(server);
    for (int i = 0; i < 40; ++i) step();
    ASSERT_TRUE(client->settle());
    const std::string reached = server.dump();

    const int writes = server.writes();
    start_over(server);
    ASSERT_TRUE(client->commit());
    EXPECT_EQ(server.writes(), writes);

    const Server empty;
    add_foreign_row(empty);
    start_over(empty);
    ASSERT_TRUE(client->commit());
    ASSERT_EQ(reached, empty.dump());
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, History, ::testing::Range(1, 7));

}  // namespace
}  // namespace ovenbird::ovsdb
