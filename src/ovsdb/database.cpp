#include "ovsdb/database.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"

namespace ovenbird::ovsdb {

Database::Database(Loop& loop, const Schema& schema, Remote remote, Options options)
    : loop_(loop),
      schema_(schema),
      remote_(std::move(remote)),
      options_(std::move(options)),
      replica_(schema),
      work_(loop),
      trouble_(std::string(schema.database)),
      transactions_("ovenbird_ovsdb_transactions_total", "Transactions sent to a database.",
                    {{"database", std::string(schema.database)}}),
      connections_("ovenbird_ovsdb_connections_total", "Connections made to a database.",
                   {{"database", std::string(schema.database)}}) {
  loop_.spawn(run());
}

void Database::set(Rows rows) {
  const Symbol owner(rows.owner);
  if (!desired_.set(std::move(rows), dirty_)) return;
  if (refused_.erase(owner) > 0) mark_all();
  if (on_trial_ == owner) on_trial_.reset();
  ++revision_;
  work_.pull();
}

void Database::allow_pruning() {
  if (std::exchange(pruning_, true)) return;
  ++revision_;
  mark_all();
}

const std::string* Database::refusal(const std::string& owner) const {
  return lookup(refused_, Symbol(owner));
}

std::string Database::trouble() const {
  if (connected_) return {};
  return fmt::format("{}: {}", schema_.database, trouble_.cause().empty() ? "connecting" : trouble_.cause());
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
  Backoff backoff(50ms, 1s);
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
      trouble_.report(error.what());
    }
    if (std::exchange(connected_, false)) changed();
    if (Clock::now() - started > 1s) backoff.reset();
    co_await loop_.sleep(backoff.next());
  }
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
  trouble_.clear();
  retry_refused_at_ = Clock::now();

  while (connection.close_reason().empty()) {
    if (Clock::now() >= retry_refused_at_) {
      retry_refused_at_ = kNever;
      refused_.clear();
      mark_all();
    }
    co_await work_.wait(retry_refused_at_);
    co_await commit(connection);
  }
  throw Error(connection.close_reason());
}

// The server sends the updates that a transaction causes before its reply, so the replica is current after
// each.
Task<> Database::commit(Connection& connection) {
  const std::uint64_t revision = revision_;
  Transaction transaction = diff(desired_, replica_, std::exchange(dirty_, {}), [this](const Symbol& owner) {
    return (pruning_ || !owner.empty()) && !refused_.contains(owner);
  });
  const std::string objection = co_await transact(connection, std::move(transaction.operations));
  if (objection.empty()) {
    if (retry_refused_at_ == kNever) refusal_backoff_.reset();
    if (std::exchange(committed_, revision) != revision && options_.on_commit) options_.on_commit();
    co_return;
  }
  const std::vector<Symbol> owners(transaction.owners.begin(), transaction.owners.end());
  co_await isolate(connection, owners);
  retry_refused_at_ = std::min(retry_refused_at_, after(refusal_backoff_.next()));
  // A row that went in ahead of the row that holds it was dropped by the server. A full comparison finds it.
  mark_all();
}

// Halves the owners of a refused transaction until the ones at fault stand alone.
Task<> Database::isolate(Connection& connection, std::span<const Symbol> owners) {
  Transaction part = diff(desired_, replica_, {.everything = true}, [owners](const Symbol& owner) {
    return std::ranges::binary_search(owners, owner);
  });
  if (owners.size() == 1) on_trial_ = owners.front();
  const std::string objection = co_await transact(connection, std::move(part.operations));
  const bool stands = std::exchange(on_trial_, std::nullopt).has_value();
  if (objection.empty()) co_return;
  if (owners.size() > 1) {
    co_await isolate(connection, owners.first(owners.size() / 2));
    co_await isolate(connection, owners.subspan(owners.size() / 2));
    co_return;
  }
  if (!stands) co_return;
  refused_[owners.front()] = objection;
  if (options_.on_refusal) options_.on_refusal(owners.front().str(), objection);
}

Task<std::string> Database::transact(Connection& connection, std::string operations) {
  std::string objection;
  if (operations.empty()) co_return objection;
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
          if (field == "error") objection.insert(0, value.text());
          if (field == "details") objection.append(": ").append(value.text());
        });
      });
    });
  });
  co_return objection;
}

}  // namespace ovenbird::ovsdb
