#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a member of a Raft cluster does next, as pure functions.
//
// A member without usable data never acts on its own. It waits in a lobby, which is an ovsdb-server that
// holds nothing. The leader sees it there, removes its old id from the cluster, and then invites it back.
namespace ovenbird::operators::ovn::member {

using std::chrono::milliseconds;

enum class State {
  silent,
  // In the lobby:
  empty,
  damaged,
  failing,  // ovsdb-server keeps ending on its file.
  stale,    // The cluster works, and does not take it back.
  // With a file:
  joining,
  apart,  // It has data, and no leader.
  follower,
  leader,
};

std::string_view name_of(State state);
std::optional<State> state_named(std::string_view name);

constexpr bool is_in_lobby(State state) { return state >= State::empty && state <= State::stale; }
constexpr bool has_lost_data(State state) { return state == State::empty || state == State::damaged; }
constexpr bool is_serving(State state) { return state >= State::follower; }

struct Member {
  int ordinal = 0;
  State state = State::silent;
  std::string cluster_id;
  std::int64_t index = 0;  // Of its log.
};

struct Situation {
  Member self;
  // All other members, if they have been looked at.
  std::optional<std::vector<Member>> peers;
  bool is_invited = false;
  bool may_found = false;  // The operator or the administrator has said so.
  // Since it last served, started or entered the lobby.
  milliseconds waited{};
  milliseconds election_timer{1000};
};

enum class Action {
  wait,
  found,       // Make an empty cluster.
  decline,     // Use up its leave to found one, since a peer has data and may later be silent.
  join,        // Follow the invitation.
  give_up,     // Stop joining, and be empty again. It would keep the last good copy from healing.
  heal,        // Make a new cluster of its own data.
  step_aside,  // Go to the lobby, as stale.
  try_again,   // Leave the lobby, with the file that it has.
};

// Whether decide() has any use for the peers, which take seconds to look at when they are down.
bool depends_on_peers(const Situation& situation);
Action decide(const Situation& situation);

// A peer as the leader's cluster/status lists it.
struct Listing {
  std::string server_id;
  std::optional<milliseconds> silent_for;
};

enum class PeerAction { leave, kick, invite };

// Whether the leader has heard from it so lately that it cannot be in the lobby.
bool is_in_touch(const std::optional<Listing>& listing, milliseconds election_timer);
PeerAction decide_for_peer(const std::optional<Listing>& listing, State state);

// The next step towards the wanted timer, or nothing. ovsdb-server takes at most double of what it has.
std::optional<milliseconds> next_election_timer(milliseconds current, milliseconds wanted);

}  // namespace ovenbird::operators::ovn::member
