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
    Duration probe_interval = 30s;
  };

  Database(Loop& loop, const Schema& schema, Remote remote, Options options);

  // Replaces what an owner wants. Empty Rows remove it.
  void set(Rows rows);
  // Until this is called nothing is removed, since an owner that has not spoken yet may still want its rows.
  void allow_pruning();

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
  std::string trouble() const;

 private:
  Task<> run();
  Task<> keep_up(Connection& connection);
  Task<> commit(Connection& connection);
  Task<> isolate(Connection& connection, std::span<const Symbol> owners);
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
  // The owner whose rows are being tried alone, unless it has replaced them since.
  std::optional<Symbol> on_trial_;
  Backoff refusal_backoff_{1s, 30s};
  Deadline retry_refused_at_ = kNever;
  bool pruning_ = false;
  bool connected_ = false;
  bool has_written_ = false;
  std::uint64_t revision_ = 0;
  std::uint64_t committed_ = 0;
  Trigger work_;
  log::Trouble trouble_;
  Counter transactions_;
  Counter connections_;
};

}  // namespace ovenbird::ovsdb
