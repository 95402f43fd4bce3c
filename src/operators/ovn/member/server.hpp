#pragma once

#include "base/process.hpp"
#include "operators/ovn/member/layout.hpp"
#include "operators/ovn/member/replies.hpp"

namespace ovenbird::operators::ovn::member {

// The member's ovsdb-server, and its calls to the others'. All of it is done with the programs of the image,
// which suit that image's file format.
class Server {
 public:
  // It serves the database, or else the lobby for that state.
  Server(const Layout& layout, std::optional<State> lobby);
  // Asked to exit, a leader hands over first.
  ~Server();

  const std::optional<State>& lobby() const { return lobby_; }
  std::optional<int> exit_status() { return daemon_->status(); }

  Member look_at_self() const;
  Member look_at(int peer) const;
  std::string invitation() const;
  std::optional<ClusterStatus> cluster_status() const;

  // For the leader. Each is true if it was taken.
  bool kick(const std::string& server_id) const;
  bool invite(const Member& peer, const std::string& cluster_id) const;
  bool set_election_timer(milliseconds timer) const;
  bool upgrade_schema() const;

  void compact() const;
  void back_up(const std::string& path) const;

 private:
  std::optional<std::string> control(std::vector<std::string> words, int seconds = 5) const;
  Member look(int member, const std::string& remote) const;

  const Layout& layout_;
  std::optional<State> lobby_;
  std::string socket_;
  std::string control_socket_;
  std::optional<Daemon> daemon_;
};

}  // namespace ovenbird::operators::ovn::member
