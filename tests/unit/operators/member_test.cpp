#include <gmock/gmock.h>

#include <sstream>

#include "operators/ovn/member/log_text.hpp"
#include "operators/ovn/member/replies.hpp"
#include "operators/ovn/member/report.hpp"
#include "support/property.hpp"
#include "support/support.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

using enum State;
using namespace std::chrono_literals;
using support::below;

// One member's view of them all. Each gets its place as its ordinal.
Situation seen_by(int self, std::vector<Member> all, milliseconds waited = 1h) {
  for (int ordinal = 0; std::cmp_less(ordinal, all.size()); ++ordinal) all[ordinal].ordinal = ordinal;
  Situation situation{.self = all[self], .waited = waited};
  all.erase(all.begin() + self);
  situation.peers = all;
  return situation;
}

Member in(State state, std::int64_t index = 0, const char* cluster = "a") {
  return {0, state, cluster, index};
}

Action when_allowed_to_found(std::vector<Member> all) {
  Situation situation = seen_by(0, std::move(all));
  situation.may_found = true;
  return decide(situation);
}

TEST(RaftMember, FoundsOnlyWithLeaveAndWhileNoPeerInReachHasData) {
  EXPECT_EQ(decide(seen_by(0, {in(empty), in(empty), in(empty)})), Action::wait);
  EXPECT_EQ(when_allowed_to_found({in(empty)}), Action::found);
  EXPECT_EQ(when_allowed_to_found({in(damaged), in(empty), in(silent)}), Action::found);
  for (const State holder : {failing, stale, joining, apart, follower, leader})
    EXPECT_EQ(when_allowed_to_found({in(empty), in(empty), in(holder)}), Action::decline) << name_of(holder);
  EXPECT_EQ(when_allowed_to_found({in(follower), in(empty), in(empty)}), Action::wait);
}

TEST(RaftMember, AnInvitationComesBeforeLeaveToFound) {
  for (const State lobby : {empty, damaged, failing, stale}) {
    Situation situation = seen_by(0, {in(lobby), in(silent), in(silent)});
    situation.is_invited = situation.may_found = true;
    EXPECT_EQ(decide(situation), Action::join);
  }
}

TEST(RaftMember, HealsOnlyWhereNoElectionCanEverBeWon) {
  EXPECT_EQ(decide(seen_by(2, {in(empty), in(damaged), in(apart, 7)})), Action::heal);
  EXPECT_EQ(decide(seen_by(2, {in(empty), in(damaged), in(apart, 7)}, 12s)), Action::wait);
  // One that is only away may come back with more.
  EXPECT_EQ(decide(seen_by(2, {in(empty), in(silent), in(apart, 7)})), Action::wait);
  EXPECT_EQ(decide(seen_by(2, {in(empty), in(apart, 6), in(apart, 7)})), Action::wait);

  const auto of_five = [](int self, const Member& one, const Member& other) {
    return decide(seen_by(self, {one, other, in(empty), in(empty), in(empty)}));
  };
  EXPECT_EQ(of_five(1, in(apart, 6), in(apart, 7)), Action::heal);
  EXPECT_EQ(of_five(0, in(apart, 6), in(apart, 7)), Action::wait);
  EXPECT_EQ(of_five(0, in(apart, 7), in(apart, 7)), Action::heal);
  EXPECT_EQ(of_five(1, in(apart, 6, "b"), in(apart, 7)), Action::wait);
}

TEST(RaftMember, StepsAsideOnlyFromAClusterThatWorksWithoutIt) {
  const std::vector<Member> left_out{in(apart, 7), in(leader, 9), in(follower, 9)};
  EXPECT_EQ(decide(seen_by(0, left_out, 26s)), Action::step_aside);
  EXPECT_EQ(decide(seen_by(0, left_out, 25s)), Action::wait);
  Situation slow = seen_by(0, left_out, 69s);
  slow.election_timer = 10s;
  EXPECT_EQ(decide(slow), Action::wait);
  EXPECT_EQ(decide(seen_by(0, {in(apart, 7), in(leader, 9), in(silent)})), Action::wait);
}

TEST(RaftMember, KeepsJoiningForLongerWhileItsClusterHasALeader) {
  EXPECT_EQ(decide(seen_by(0, {in(joining, 7), in(empty), in(apart, 7)}, 25s)), Action::wait);
  EXPECT_EQ(decide(seen_by(0, {in(joining, 7), in(empty), in(apart, 7)}, 26s)), Action::give_up);
  EXPECT_EQ(decide(seen_by(0, {in(joining), in(empty), in(leader, 7, "b")}, 26s)), Action::give_up);
  EXPECT_EQ(decide(seen_by(0, {in(joining), in(follower), in(leader)}, 4min)), Action::wait);
  EXPECT_EQ(decide(seen_by(0, {in(joining), in(follower), in(leader)}, 5min)), Action::give_up);
}

TEST(RaftMember, OneWithAFileTriesItAgainAndOneWithoutKeepsWaiting) {
  for (const auto& [lobby, action] :
       {std::pair(stale, Action::try_again), std::pair(failing, Action::try_again),
        std::pair(empty, Action::wait), std::pair(damaged, Action::wait)}) {
    EXPECT_EQ(decide(seen_by(0, {in(lobby)})), action);
    EXPECT_EQ(decide(seen_by(0, {in(lobby)}, 1s)), Action::wait);
  }
}

TEST(RaftMember, NoStateLeadsToTwoClustersOrToHealingFromOlderData) {
  EXPECT_TRUE(support::holds([] {
    const std::vector<State> states{silent,  empty, empty, damaged, damaged, stale,
                                    joining, apart, apart, apart,   leader};
    std::vector<Member> all(1 + 2 * below(3));
    for (Member& each : all) each = in(states[below(11)], 1 + below(3), below(8) == 0 ? "b" : "a");
    const int chosen = below(static_cast<int>(all.size()));
    int new_clusters = 0;
    for (int self = 0; std::cmp_less(self, all.size()); ++self) {
      Situation situation = seen_by(self, all);
      situation.may_found = self == chosen;
      const Action action = decide(situation);
      new_clusters += action == Action::found || action == Action::heal ? 1 : 0;
      for (const Member& peer : action == Action::heal ? *situation.peers : std::vector<Member>())
        RC_ASSERT((has_lost_data(peer.state) || (peer.state == apart && peer.index <= situation.self.index)));

      // Peers that were not looked at decide nothing, and are not missed where they are said not to matter.
      situation.peers.reset();
      RC_ASSERT(decide(situation) == (depends_on_peers(situation) ? Action::wait : action));
    }
    RC_ASSERT(new_clusters <= 1);
  }));
}

TEST(RaftLeader, RemovesTheOldIdOfAMemberInTheLobbyBeforeItInvitesIt) {
  const Listing listed{"1c2f", 5s};
  EXPECT_EQ(decide_for_peer(listed, empty), PeerAction::kick);
  EXPECT_EQ(decide_for_peer(std::nullopt, stale), PeerAction::invite);
  for (const State state : {silent, joining, apart, follower})
    EXPECT_EQ(decide_for_peer(listed, state), PeerAction::leave);
  EXPECT_TRUE(is_in_touch(listed, 6s));
  EXPECT_FALSE(is_in_touch(listed, 5s));
  EXPECT_FALSE(is_in_touch(Listing{"1c2f"}, 5s));
}

TEST(RaftLeader, RaisesTheElectionTimerByDoublingAndLowersItAtOnce) {
  std::vector<std::int64_t> steps;
  for (auto timer = next_election_timer(1s, 10s); timer; timer = next_election_timer(*timer, 10s))
    steps.push_back(timer->count());
  EXPECT_THAT(steps, ::testing::ElementsAre(2000, 4000, 8000, 10000));
  EXPECT_EQ(next_election_timer(10s, 1s), 1s);
}

TEST(RaftReplies, AMembersStateComesFromItsServersOwnTable) {
  const auto state_of = [](const std::string& row) {
    return read_member(
        1, R"([{"rows": [{"name": "_Server", "connected": true, "leader": true}, )" + row + "]}]", "DB");
  };
  const Member serving = state_of(R"({"name": "DB", "cid": ["uuid", "c"], "connected": true, "index": 4})");
  EXPECT_EQ(std::tuple(serving.state, serving.cluster_id, serving.index), std::tuple(follower, "c", 4));
  EXPECT_EQ(state_of(R"({"name": "DB", "connected": true, "leader": true, "index": 4})").state, leader);
  EXPECT_EQ(state_of(R"({"name": "DB", "connected": false, "leader": true, "index": 4})").state, apart);
  EXPECT_EQ(state_of(R"({"name": "DB", "cid": ["set", []], "index": ["set", []]})").state, joining);
  EXPECT_EQ(state_of(R"({"name": "Lobby_damaged"})").state, damaged);
  EXPECT_EQ(state_of(R"({"name": "Lobby_leader"})").state, silent);
}

TEST(RaftReplies, TheLeadersListIsByPodName) {
  const ClusterStatus status = ClusterStatus::read(R"(1c2f
Address: ssl:ovn-nb-1.ovn-nb.ns.svc.cluster.local:6643
Last Election started 9 ms ago, reason: timeout
Election timer: 2000 (changing to 4000)
Servers:
    1c2f (1c2f at ssl:ovn-nb-1.ovn-nb.ns.svc.cluster.local:6643) (self) next_index=2 match_index=8
    0a07 (0a07 at ssl:ovn-nb-10.ovn-nb.ns.svc.cluster.local:6643) next_index=9 match_index=8 last msg 171 ms ago
)");
  EXPECT_FALSE(status.is_joining);
  EXPECT_TRUE(ClusterStatus::read("8289\nStatus: joining cluster\nRole: follower\n").is_joining);
  EXPECT_EQ(status.election_timer, 2s);
  ASSERT_EQ(status.servers.size(), 2U);
  EXPECT_EQ(status.servers.at("ovn-nb-1").silent_for, std::nullopt);
  EXPECT_EQ(status.servers.at("ovn-nb-10").server_id, "0a07");
  EXPECT_EQ(status.servers.at("ovn-nb-10").silent_for, 171ms);
  EXPECT_TRUE(is_older("7.9.0\n", "7.11.0\n"));
  EXPECT_FALSE(is_older("7.11.0", "7.11.0\n"));
}

TEST(RaftLog, ARecordAfterTheFaultTellsDamageFromATornEnd) {
  const auto goes_on = [](const std::string& rest) {
    std::istringstream stream(rest);
    return has_record(stream);
  };
  EXPECT_EQ(offset_in("ovsdb-tool: syntax error: f: 12 bytes starting at offset 345 have SHA-1 hash a"), 345);
  EXPECT_EQ(offset_in("not a database"), std::nullopt);
  EXPECT_TRUE(goes_on("{\"teOVSDB CLUSTER 12 " + std::string(40, 'a') + "\n{}\n"));
  EXPECT_FALSE(goes_on("{\"name\":\"OVSDB CLUSTER 12 " + std::string(40, 'a') + "\"}\n"));
}

TEST(RaftLog, OnlyTheIndexOfARecordIsRaised) {
  EXPECT_EQ(with_raised_index(R"({"prev_index":1,"prev_data":[{"index":{}},"\"prev_index\":1"]})", true, 100),
            R"({"prev_index":101,"prev_data":[{"index":{}},"\"prev_index\":1"]})");
  EXPECT_EQ(with_raised_index(R"({"commit_index":2})", false, 100), R"({"commit_index":102})");
  EXPECT_EQ(with_raised_index(R"({"term":1})", false, 100), R"({"term":1})");
}

TEST(RaftReport, KeepsItsNewestEntriesAndTheirNumbers) {
  Report report{.state = leader, .election_timer_ms = 2000};
  for (int count = 0; count < 25; ++count) report.add(Deed::healed, "text");
  const Report read = Report::read(report.str());
  EXPECT_EQ(read.str(), report.str());
  EXPECT_EQ(std::pair(read.journal.front().number, read.journal.back().number), std::pair(6L, 25L));
  EXPECT_TRUE(Report::read(R"({"journal": [{"number": 1, "reason": "Other"}]})").journal.empty());
  EXPECT_EQ(Report::read("<html>").state, silent);
}

}  // namespace
}  // namespace ovenbird::operators::ovn::member
