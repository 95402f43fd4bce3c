#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "base/log.hpp"
#include "base/metrics.hpp"
#include "ovsdb/connection.hpp"
#include "ovsdb/diff.hpp"

namespace ovenbird::ovsdb {

// Keeps one database equal to what its owners want. A first start, a restart of either side, someone's edit
// and a deletion all take the same path: compare what is dirty, and commit what differs in one transaction.
class Database {
 public:
  struct Options {
    // Called after the replica changes, and when the connection comes or goes.
    std::function<void()> on_change;
    // Called when reached() holds for a later revision.
    std::function<void()> on_commit;
    // The server refuses this owner's rows. They are tried again later, and other owners go on meanwhile.
    std::function<void(const std::string& owner, const std::string& reason)> on_refusal;
    // Called after each change to refusals(). What it sets goes in together with the removals that waited.
    std::function<void()> on_refusals_change;
    // While bisecting for a refused owner, lower ranks commit first. Give them to parents and to ACLs.
    std::function<int(const std::string& owner)> rank = [](const std::string&) { return 0; };
    // Nothing is removed while such an owner is refused.
    std::function<bool(const std::string& owner)> holds_removals = [](const std::string&) { return false; };
    // When set, a database that cannot be read is emptied, others' rows included, and filled again.
    std::function<void(const std::string& cause)> on_reset;
    Duration probe_interval = 30s;
  };

  Database(Loop& loop, const Schema& schema, Remote remote, Options options);

  // Replaces what an owner wants. Empty Rows remove it.
  void set(Rows rows);
  // Until this is called nothing is removed, since the desired state is still incomplete.
  void allow_pruning();
  // While this is on, nothing is committed, so that what is set meanwhile goes in together.
  void hold(bool on);

  // True once the replica is complete, for as long as it is kept current.
  bool connected() const { return connected_; }
  const Replica& replica() const { return replica_; }

  // Rises with each set() that changes something.
  std::uint64_t revision() const { return revision_; }
  // Whether that revision has been committed, but for the rows of refused owners.
  bool reached(std::uint64_t revision) const { return connected_ && committed_ >= revision; }

  bool has_written() const { return has_written_; }

  // Why the owner's rows are refused, or null.
  const std::string* refusal(const std::string& owner) const;
  const std::map<Symbol, std::string>& refusals() const { return refused_; }
  // Why the database is not being kept up, or nothing.
  std::string last_error() const;

 private:
  Task<> run();
  Task<> keep_up(Connection& connection);
  Task<> commit(Connection& connection);
  Task<> isolate(Connection& connection, std::vector<Symbol> suspects, std::string server_error);
  Task<std::string> add_all_but(Connection& connection, std::span<const Symbol> left_out);
  void refuse(const Symbol& owner, const std::string& server_error);
  Task<> reset(std::string cause);
  // The server's objection, or nothing.
  Task<std::string> transact(Connection& connection, std::string operations);
  void apply(std::string_view updates);
  void changed();
  void mark_all();

  Loop& loop_;
  const Schema& schema_;
  Remote remote_;
  Options options_;
  Desired desired_;
  Replica replica_;
  Dirty dirty_;
  JsonParser parser_;
  std::map<Symbol, std::string> refused_;
  // The refused owners that are not being retried now.
  std::set<Symbol> excluded_;
  // During the search for a refused owner: those that have replaced their rows since it began.
  std::optional<std::set<Symbol>> replaced_;
  // The last objection for which no owner was found.
  std::string unexplained_;
  int unreadable_connections_ = 0;
  Deadline next_reset_ = Deadline::min();
  Backoff refusal_backoff_{1s, 30s};
  Deadline retry_refused_at_ = kNever;
  bool pruning_ = false;
  bool is_held_ = false;
  bool connected_ = false;
  bool has_written_ = false;
  std::uint64_t revision_ = 0;
  std::uint64_t committed_ = 0;
  Trigger work_;
  log::LastError last_error_;
  Counter transactions_;
  Counter connections_;
};

}  // namespace ovenbird::ovsdb
