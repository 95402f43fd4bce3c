#include "operators/ovn/member/server.hpp"

#include <filesystem>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "operators/kit/document.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

constexpr int kSecondsForWholeDatabase = 600;
constexpr std::array kTlsFlags{"--private-key=/etc/ovn/tls/tls.key", "--certificate=/etc/ovn/tls/tls.crt",
                               "--ca-cert=/etc/ovn/tls/ca.crt"};

Command timed(const char* program, int seconds, const std::vector<std::string>& words) {
  Command command{.arguments = {program, fmt::format("--timeout={}", seconds), "-vsyslog:off"},
                  .timeout = std::chrono::seconds(seconds + 30)};
  append(command.arguments, words);
  return command;
}

Command client(const std::vector<std::string>& words, int seconds = 3) {
  std::vector<std::string> all(kTlsFlags.begin(), kTlsFlags.end());
  all.emplace_back("--no-leader-only");
  append(all, words);
  return timed("ovsdb-client", seconds, all);
}

// A server that is down or busy is no error.
std::optional<std::string> answer_to(const Command& command) {
  Outcome outcome = attempt_command(command);
  return outcome.status == 0 ? std::optional(std::move(outcome.output)) : std::nullopt;
}

std::optional<std::string> select(const std::string& remote, std::string_view database, const char* table,
                                  json::array columns) {
  const json::object operation{
      {"op", "select"}, {"table", table}, {"where", json::array()}, {"columns", std::move(columns)}};
  return answer_to(client({"query", remote, json::serialize(json::array{database, operation})}));
}

std::string lobby_name(State state) { return fmt::format("{}{}", kLobbyPrefix, name_of(state)); }

std::string create_lobby(const Layout& layout, State state) {
  const std::string schema = layout.in_run_folder("lobby.json");
  std::string file = layout.in_run_folder("lobby.db");
  json::object content =
      parse_object(R"({"tables": {"Invitation": {"columns": {"cid": {"type": "string"}}}}})");
  content["name"] = lobby_name(state);
  replace_file(schema, json::serialize(content), 0640);
  std::filesystem::remove(file);
  run_command({.arguments = {"ovsdb-tool", "create", file, schema}});
  return file;
}

}  // namespace

Server::Server(const Layout& layout, std::optional<State> lobby)
    : layout_(layout),
      lobby_(lobby),
      socket_(layout.in_run_folder(lobby ? "lobby.sock" : fmt::format("ovn{}_db.sock", layout.database))),
      control_socket_(layout.in_run_folder(fmt::format("ovn{}_db.ctl", layout.database))) {
  // The listener is set here and not in a Connection row, so it is open before the server has joined, and a
  // restore cannot close it.
  const char* any = std::filesystem::exists("/proc/net/if_inet6") ? "[::]" : "0.0.0.0";
  json::object settings;
  json::object& remotes = object_at(settings, "remotes");
  object_at(remotes, fmt::format("pssl:{}:{}", layout.port, any))["inactivity-probe"] =
      layout.inactivity_probe_ms;
  object_at(remotes, "punix:" + socket_);
  object_at(object_at(settings, "databases"), lobby ? create_lobby(layout, *lobby) : layout.file());
  const std::string settings_file = layout.in_run_folder("server.json");
  replace_file(settings_file, json::serialize(settings), 0640);

  std::vector<std::string> arguments{
      "ovsdb-server", lobby ? "-vconsole:err" : "-vconsole:info", "-vsyslog:off",
      "-vfile:off",   "--config-file=" + settings_file,           "--unixctl=" + control_socket_};
  arguments.insert(arguments.end(), kTlsFlags.begin(), kTlsFlags.end());
  daemon_.emplace(std::move(arguments));
}

Server::~Server() {
  try {
    if (!daemon_->status() && control({"exit"})) daemon_->wait();
  } catch (const std::exception& error) {
    say("{}", error.what());
  }
}

std::optional<std::string> Server::control(std::vector<std::string> words, int seconds) const {
  words.insert(words.begin(), "--target=" + control_socket_);
  return answer_to(timed("ovs-appctl", seconds, words));
}

Member Server::look(int member, const std::string& remote) const {
  const auto reply = select(remote, "_Server", "Database", {"name", "cid", "connected", "index", "leader"});
  return reply ? read_member(member, *reply, layout_.schema) : Member{member};
}

Member Server::look_at_self() const {
  return lobby_ ? Member{layout_.ordinal, *lobby_} : look(layout_.ordinal, "unix:" + socket_);
}

Member Server::look_at(int peer) const { return look(peer, layout_.remote(peer, layout_.port)); }

std::string Server::invitation() const {
  if (!lobby_) return {};
  return read_invitation(
      select("unix:" + socket_, lobby_name(*lobby_), "Invitation", json::array(1, "cid")).value_or("[]"));
}

std::optional<ClusterStatus> Server::cluster_status() const {
  const auto text = control({"cluster/status", layout_.schema});
  return text ? std::optional(ClusterStatus::read(*text)) : std::nullopt;
}

bool Server::kick(const std::string& server_id) const {
  return control({"cluster/kick", layout_.schema, server_id}).has_value();
}

bool Server::invite(const Member& peer, const std::string& cluster_id) const {
  const json::object operation{
      {"op", "insert"}, {"table", "Invitation"}, {"row", json::object{{"cid", cluster_id}}}};
  const std::string request = json::serialize(json::array{lobby_name(peer.state), operation});
  return answer_to(client({"transact", layout_.remote(peer.ordinal, layout_.port), request})).has_value();
}

bool Server::set_election_timer(milliseconds timer) const {
  return control({"cluster/change-election-timer", layout_.schema, std::to_string(timer.count())})
      .has_value();
}

bool Server::upgrade_schema() const {
  const auto served = answer_to(client({"get-schema-version", "unix:" + socket_, layout_.schema}));
  if (!served) return false;
  const std::string shipped =
      run_command({.arguments = {"ovsdb-tool", "schema-version", layout_.schema_file()}});
  if (!is_older(*served, shipped)) return true;
  say("converting the database from schema {} to {}", trim(*served), trim(shipped));
  const Outcome outcome = attempt_command(
      client({"convert", "unix:" + socket_, layout_.schema_file()}, kSecondsForWholeDatabase));
  if (outcome.status != 0) say("{}", trim(outcome.errors));
  return outcome.status == 0;
}

void Server::compact() const { control({"ovsdb-server/compact"}, kSecondsForWholeDatabase); }

void Server::back_up(const std::string& path) const {
  Command command = client({"backup", "unix:" + socket_, layout_.schema}, kSecondsForWholeDatabase);
  command.output_file = path;
  run_command(command);
}

}  // namespace ovenbird::operators::ovn::member
