#pragma once

#include "operators/ovn/member/decisions.hpp"
#include "operators/ovn/member/layout.hpp"

namespace ovenbird::operators::ovn::member {

// A member's Raft log: judging it, and putting another in its place. The one that is replaced stays, under a
// name that says why. Each of the calls that replace it returns that name, if there was a file.
class DatabaseFile {
 public:
  explicit DatabaseFile(const Layout& layout);

  // Empty or damaged, or nothing for one that can be served.
  std::optional<State> fault() const;
  // For a member that the cluster never took in. Whatever the leader had sent it by then is kept aside, until
  // it serves or gives up again.
  void give_up_joining() const;
  std::uint64_t inode() const;

  std::string found_empty(milliseconds election_timer) const;
  std::string join(const std::string& cluster_id, State lobby) const;
  // Where to put the server's backup for refound().
  std::string backup_path() const { return draft_ + ".applied"; }
  std::string refound(bool is_compacted, milliseconds election_timer) const;

  void remove_drafts() const;
  // Only for a member of a working cluster. A superseded file is of another cluster, and may hold what this
  // one lacks, so it stays.
  void prune(std::size_t keep) const;

 private:
  bool is_damaged() const;
  void make_room() const;
  void raise_index() const;
  std::string found(const std::string& contents, milliseconds election_timer) const;
  std::string install_draft(std::string_view kind) const;

  const Layout& layout_;
  std::string file_;
  std::string draft_;
};

}  // namespace ovenbird::operators::ovn::member
