#pragma once

#include <map>

#include "operators/ovn/member/decisions.hpp"

// What ovsdb-server and its tools say about a member.
namespace ovenbird::operators::ovn::member {

inline constexpr std::string_view kLobbyPrefix = "Lobby_";

// From the rows of the table Database of _Server. Text that is not JSON is an Error.
Member read_member(int ordinal, std::string_view reply, std::string_view schema);

// The cluster id in a lobby's table Invitation, or the empty string.
std::string read_invitation(std::string_view reply);

// From `ovs-appctl cluster/status`.
struct ClusterStatus {
  bool is_joining = false;
  std::optional<milliseconds> election_timer;
  std::map<std::string, Listing, std::less<>> servers;  // By the first label of their host names.

  static ClusterStatus read(std::string_view text);
};

// Whether one schema version, such as 7.3.0, is below another.
bool is_older(std::string_view version, std::string_view other);

}  // namespace ovenbird::operators::ovn::member
