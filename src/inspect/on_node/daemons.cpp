#include "inspect/on_node/daemons.hpp"

#include <filesystem>

#include "base/files.hpp"
#include "base/process.hpp"
#include "inspect/blocking.hpp"

namespace ovenbird::inspect {
namespace {

json::value plain_column(const Document& column) {
  const std::vector<Document> parts = column.items();
  if (parts.size() != 2) return column.value();
  if (parts[0].text() == "uuid") return parts[1].value();
  if (parts[0].text() == "set") {
    json::array set;
    for (const Document& element : parts[1].items()) set.push_back(plain_column(element));
    return set.empty() ? json::value() : set.size() == 1 ? set.front() : set;
  }
  json::object map;
  for (const Document& entry : parts[1].items()) {
    if (const std::vector<Document> pair = entry.items(); pair.size() == 2)
      map[pair[0].text()] = plain_column(pair[1]);
  }
  return map;
}

}  // namespace

Daemon::Daemon(Loop& loop, std::string name, ovsdb::Remote remote, Duration timeout)
    : loop_(loop), name_(std::move(name)), remote_(std::move(remote)), timeout_(timeout) {}

Document Daemon::call(std::string_view method, const json::array& parameters) {
  try {
    if (!connection_) {
      connection_ = std::make_shared<ovsdb::Connection>(loop_, 1h);
      finish(loop_, connection_->open(remote_));
    }
    // Control sockets do not answer echo requests, so this call needs its own timeout.
    Document result;
    std::optional<std::exception_ptr> outcome;
    const auto read = [&](std::string_view text) { result = parse_document(text); };
    const auto has_ended = [&] { return outcome.has_value(); };
    loop_.spawn(keep_outcome(connection_->call(method, json::serialize(parameters), read), outcome));
    if (!loop_.run_until(has_ended, after(timeout_))) connection_->close("it does not answer");
    loop_.run_until(has_ended, kNever);
    if (outcome && *outcome) std::rethrow_exception(*outcome);
    return result;
  } catch (const Error& error) {
    fail("{}: {}", name_, error.what());
  }
}

const std::vector<Document>& Tables::select(const std::string& table, const std::vector<std::string>& columns,
                                            const json::array& condition) {
  json::object operation{{"op", "select"}, {"table", table}, {"where", json::array()}};
  operation["columns"] = json::array(columns.begin(), columns.end());
  if (!condition.empty()) operation["where"].as_array().push_back(condition);
  const auto [at, is_new] = selected_.try_emplace(json::serialize(operation));
  if (!is_new) return at->second;
  for (const Document& result : transact_({json::string(database_), operation}).items()) {
    if (result["error"]) fail("{}: {}", database_, result["details"].text(result["error"].text()));
    for (const Document& row : result["rows"].items()) {
      json::object plain;
      for (const auto& [name, column] : row.fields()) plain[name] = plain_column(column);
      at->second.emplace_back(std::move(plain));
    }
  }
  return at->second;
}

Tables::Transact transact_on(Daemon& server) {
  return [&server](const json::array& parameters) { return server.call("transact", parameters); };
}

Tables::Transact transact_as_chassis(std::string folder) {
  return [folder = std::move(folder)](const json::array& parameters) {
    if (!std::filesystem::exists(folder + "/remote")) fail("no ovn-controller of an OVNChassis runs on it");
    return parse_document(run_command(
        {.arguments = {"ovsdb-client", "-vsyslog:off", "--no-leader-only", "--timeout=20",
                       "--private-key=" + folder + "/tls.key", "--certificate=" + folder + "/tls.crt",
                       "--ca-cert=" + folder + "/ca.crt", "transact", "--", read_file(folder + "/remote"),
                       json::serialize(parameters)}}));
  };
}

std::vector<std::string> elements(const Document& column) {
  return column.value().is_string() ? std::vector{column.text()} : column.texts();
}

}  // namespace ovenbird::inspect
