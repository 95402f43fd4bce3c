#include "operators/ovn/member/decisions.hpp"

#include <algorithm>
#include <array>

#include "base/containers.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

// A lobby's database is named after one, which other members read.
constexpr std::array<std::string_view, 9> kStateNames{"silent",  "empty", "damaged",  "failing", "stale",
                                                      "joining", "apart", "follower", "leader"};

// How long a member is without a leader before it asks whether the fault is its own.
milliseconds leader_timeout(const Situation& situation) {
  return std::chrono::seconds(20) + 5 * situation.election_timer;
}

std::ptrdiff_t majority(const std::vector<Member>& peers) { return (std::ssize(peers) + 1) / 2 + 1; }

bool has_no_data_in_reach(const std::vector<Member>& peers) {
  return std::ranges::all_of(
      peers, [](const Member& peer) { return peer.state == State::silent || has_lost_data(peer.state); });
}

// Every member answers, too few have data ever to elect a leader, and none has more than this one.
bool is_last_good_copy(const Member& self, const std::vector<Member>& peers) {
  const std::vector<Member> holders =
      filtered(peers, [](const Member& peer) { return !has_lost_data(peer.state); });
  return std::ssize(holders) + 1 < majority(peers) && std::ranges::all_of(holders, [&](const Member& peer) {
           const bool is_behind =
               peer.index < self.index || (peer.index == self.index && peer.ordinal > self.ordinal);
           return peer.state == State::apart && peer.cluster_id == self.cluster_id && is_behind;
         });
}

bool work_without_it(const std::vector<Member>& peers) {
  return contains(peers, State::leader, &Member::state) &&
         std::ranges::count_if(peers, is_serving, &Member::state) >= majority(peers);
}

// A large database takes its time.
bool may_still_join(const Situation& situation, const std::vector<Member>& peers) {
  return situation.waited < 10 * leader_timeout(situation) &&
         std::ranges::any_of(
             peers,
             [&](const Member& peer) {
               return peer.state == State::leader && peer.cluster_id == situation.self.cluster_id;
             });
}

}  // namespace

std::string_view name_of(State state) { return kStateNames.at(static_cast<std::size_t>(state)); }

std::optional<State> state_named(std::string_view name) {
  const auto* found = std::ranges::find(kStateNames, name);
  if (found == kStateNames.end()) return std::nullopt;
  return static_cast<State>(found - kStateNames.begin());
}

bool depends_on_peers(const Situation& situation) {
  if (has_lost_data(situation.self.state)) return situation.may_found && !situation.is_invited;
  if (situation.self.state == State::joining) return situation.waited > leader_timeout(situation);
  return situation.self.state == State::apart && situation.waited > leader_timeout(situation) / 2;
}

Action decide(const Situation& situation) {
  const State state = situation.self.state;
  const bool has_timed_out = situation.waited > leader_timeout(situation);
  if (is_in_lobby(state) && situation.is_invited) return Action::join;
  if (is_in_lobby(state) && !has_lost_data(state) && has_timed_out) return Action::try_again;
  if (!depends_on_peers(situation) || !situation.peers) return Action::wait;

  const std::vector<Member>& peers = *situation.peers;
  if (has_lost_data(state)) return has_no_data_in_reach(peers) ? Action::found : Action::decline;
  if (state == State::joining) return may_still_join(situation, peers) ? Action::wait : Action::give_up;
  if (is_last_good_copy(situation.self, peers)) return Action::heal;
  return has_timed_out && work_without_it(peers) ? Action::step_aside : Action::wait;
}

bool is_in_touch(const std::optional<Listing>& listing, milliseconds election_timer) {
  return listing && listing->silent_for && *listing->silent_for < election_timer;
}

PeerAction decide_for_peer(const std::optional<Listing>& listing, State state) {
  if (!is_in_lobby(state)) return PeerAction::leave;
  return listing ? PeerAction::kick : PeerAction::invite;
}

std::optional<milliseconds> next_election_timer(milliseconds current, milliseconds wanted) {
  if (current == wanted) return std::nullopt;
  return std::min(wanted, 2 * current);
}

}  // namespace ovenbird::operators::ovn::member
