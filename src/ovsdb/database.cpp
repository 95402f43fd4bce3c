#include "ovsdb/database.hpp"

#include <numeric>
#include <ranges>

#include "base/containers.hpp"
#include "base/error.hpp"

namespace ovenbird::ovsdb {

// The desired rows may themselves be too large to read back, so resets are rate-limited.
constexpr auto kResetInterval = 10min;

Database::Database(Loop& loop, const Schema& schema, Remote remote, Options options)
    : loop_(loop),
      schema_(schema),
      remote_(std::move(remote)),
      options_(std::move(options)),
      replica_(schema),
      work_(loop),
      last_error_(std::string(schema.database)),
      transactions_("ovenbird_ovsdb_transactions_total", "Transactions sent to a database.",
                    {{"database", std::string(schema.database)}}),
      connections_("ovenbird_ovsdb_connections_total", "Connections made to a database.",
                   {{"database", std::string(schema.database)}}) {
  loop_.spawn(run());
}

void Database::set(Rows rows) {
  const Symbol owner(rows.owner);
  if (!desired_.set(std::move(rows), dirty_)) return;
  if (excluded_.erase(owner) > 0) mark_all();
  if (replaced_) replaced_->insert(owner);
  ++revision_;
  work_.pull();
}

void Database::allow_pruning() {
  if (std::exchange(pruning_, true)) return;
  ++revision_;
  mark_all();
}

void Database::hold(bool on) {
  if (std::exchange(is_held_, on) && !on) work_.pull();
}

const std::string* Database::refusal(const std::string& owner) const {
  return lookup(refused_, Symbol(owner));
}

std::string Database::last_error() const {
  if (connected_) return {};
  return fmt::format("{}: {}", schema_.database,
                     last_error_.cause().empty() ? "connecting" : last_error_.cause());
}

void Database::mark_all() {
  dirty_ = {.everything = true};
  work_.pull();
}

void Database::changed() {
  work_.pull();
  if (options_.on_change) options_.on_change();
}

void Database::apply(std::string_view updates) {
  replica_.apply(updates, dirty_);
  changed();
}

Task<> Database::run() {
  Backoff backoff(50ms, 250ms);
  for (;;) {
    const auto connection = std::make_shared<Connection>(
        loop_, options_.probe_interval,
        [this](std::string_view parameters) {
          int index = 0;
          split_json(parameters, [&](std::string_view, std::string_view element) {
            if (index++ == 1) apply(element);
          });
        },
        [this] { work_.pull(); });
    const Deadline started = Clock::now();
    try {
      co_await keep_up(*connection);
    } catch (const Error& error) {
      connection->close(error.what());
      last_error_.report(error.what());
    }
    if (std::exchange(connected_, false)) changed();
    if (Clock::now() - started > 1s) backoff.reset();
    if (connection->met_unreadable() && ++unreadable_connections_ >= 2) {
      co_await reset(connection->close_reason());
      co_await loop_.sleep(1s);
    }
    co_await loop_.sleep(backoff.next());
  }
}

// Waits until the desired state is complete, so that the database is refilled at once.
Task<> Database::reset(std::string cause) {
  if (!options_.on_reset || !pruning_ || Clock::now() < next_reset_) co_return;
  std::string operations;
  for (const Table* table : schema_.tables) {
    // A counter must never fall.
    if (table->is_root && !contains(table->columns, Kind::counter, &Column::kind))
      operations += fmt::format(R"(,{{"op":"delete","table":"{}","where":[]}})", table->name);
  }
  const auto connection = std::make_shared<Connection>(loop_, options_.probe_interval);
  try {
    co_await connection->open(remote_);
    const std::string server_error = co_await transact(*connection, std::move(operations));
    if (!server_error.empty()) fail("it cannot be emptied: {}", server_error);
    next_reset_ = after(kResetInterval);
    options_.on_reset(cause);
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
  connection->close("done");
}

Task<> Database::keep_up(Connection& connection) {
  co_await connection.open(remote_);
  co_await connection.call("monitor_cond", replica_.monitor_parameters(), [this](std::string_view contents) {
    replica_.clear();
    connected_ = true;
    committed_ = 0;
    ++revision_;
    apply(contents);
  });
  connections_.increment();
  unreadable_connections_ = 0;
  last_error_.clear();
  retry_refused_at_ = Clock::now();

  while (connection.close_reason().empty()) {
    if (Clock::now() >= retry_refused_at_) {
      retry_refused_at_ = kNever;
      excluded_.clear();
      mark_all();
    }
    co_await work_.wait(retry_refused_at_);
    if (!is_held_) co_await commit(connection);
  }
  throw Error(connection.close_reason());
}

// The server sends the updates that a transaction causes before its reply, so the replica is current after
// each.
Task<> Database::commit(Connection& connection) {
  replaced_.reset();
  const std::uint64_t revision = revision_;
  const bool removes = pruning_ && std::ranges::none_of(excluded_, options_.holds_removals, &Symbol::str);
  const auto includes = [&](const Symbol& owner) {
    return (removes || !owner.empty()) && !excluded_.contains(owner);
  };
  const std::vector<Symbol> retried = filtered(refused_ | std::views::keys, includes);
  Transaction transaction = diff(desired_, replica_, std::exchange(dirty_, {}), includes);
  std::string server_error = co_await transact(connection, std::move(transaction.operations));
  if (!server_error.empty()) {
    transaction.owners.erase(Symbol());
    std::vector<Symbol> suspects(transaction.owners.begin(), transaction.owners.end());
    co_await isolate(connection, std::move(suspects), std::move(server_error));
    // The server garbage-collects a row that was inserted before its parent. A full comparison finds it.
    mark_all();
    co_return;
  }
  unexplained_.clear();
  for (const Symbol& owner : retried) refused_.erase(owner);
  if (!retried.empty() && options_.on_refusals_change) options_.on_refusals_change();
  if (refused_.empty()) refusal_backoff_.reset();
  if (std::exchange(committed_, revision) != revision && options_.on_commit) options_.on_commit();
}

// Bisects for the first owner whose rows are refused. It removes nothing, since a removed row may be the one
// that a refused row was to replace.
Task<> Database::isolate(Connection& connection, std::vector<Symbol> suspects, std::string server_error) {
  std::ranges::stable_sort(suspects, {}, [this](const Symbol& owner) { return options_.rank(owner.str()); });
  replaced_.emplace();
  std::size_t cleared = 0;
  std::size_t last_suspect = suspects.size();
  while (cleared < suspects.size()) {
    const std::size_t tried = std::midpoint(cleared + 1, std::max(last_suspect, cleared + 1));
    const std::string answer = co_await add_all_but(connection, std::span(suspects).subspan(tried));
    if (answer.empty()) {
      cleared = tried;
      if (cleared >= last_suspect) last_suspect = suspects.size();
    } else if (tried > cleared + 1) {
      last_suspect = tried;
    } else {
      if (!replaced_->contains(suspects[cleared])) refuse(suspects[cleared], answer);
      co_return;
    }
  }
  // Either that owner's rows have changed meanwhile, or a removal is refused and the error will repeat.
  if (std::exchange(unexplained_, server_error) != server_error) co_return;
  if (excluded_.contains(Symbol())) co_await loop_.sleep(1s);
  refuse(Symbol(), server_error);
}

Task<std::string> Database::add_all_but(Connection& connection, std::span<const Symbol> left_out) {
  const std::set<Symbol> untried(left_out.begin(), left_out.end());
  const auto includes = [&](const Symbol& owner) {
    return !owner.empty() && !untried.contains(owner) && !excluded_.contains(owner) &&
           !replaced_->contains(owner);
  };
  return transact(connection,
                  diff(desired_, replica_, {.everything = true}, includes, Counters::leave).operations);
}

void Database::refuse(const Symbol& owner, const std::string& server_error) {
  excluded_.insert(owner);
  retry_refused_at_ = std::min(retry_refused_at_, after(refusal_backoff_.next()));
  const bool is_new = refused_.insert_or_assign(owner, server_error).second;
  if (options_.on_refusal) options_.on_refusal(owner.str(), server_error);
  if (is_new && options_.on_refusals_change) options_.on_refusals_change();
}

Task<std::string> Database::transact(Connection& connection, std::string operations) {
  std::string server_error;
  if (operations.empty()) co_return server_error;
  transactions_.increment();
  has_written_ = true;
  log::debug("{} transaction{}", schema_.database, operations);
  operations.insert(0, fmt::format(R"(["{}",{{"op":"comment","comment":"ovenbird"}})", schema_.database))
      .push_back(']');
  co_await connection.call("transact", std::move(operations), [&](std::string_view results) {
    split_json(results, [&](std::string_view, std::string_view text) {
      if (!text.contains(R"("error")")) return;
      parser_.parse(text, [&](JsonValue result) {
        result.fields([&](std::string_view field, JsonValue value) {
          if (field == "error") server_error.insert(0, value.text());
          if (field == "details") server_error.append(": ").append(value.text());
        });
      });
    });
  });
  co_return server_error;
}

}  // namespace ovenbird::ovsdb
