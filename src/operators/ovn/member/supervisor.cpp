#include "operators/ovn/member/supervisor.hpp"

#include <csignal>
#include <filesystem>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

constexpr std::size_t kMostFailures = 2;
constexpr std::size_t kOldFilesKept = 2;
constexpr const char* kLeaveIsUsed = "leave-is-used";

std::string content_of(const std::string& path) {
  return std::filesystem::exists(path) ? read_file(path) : "";
}

std::string annotation(const char* name) {
  return content_of(fmt::format("{}/{}", kAnnotationFolder, file_of(name)));
}

std::optional<milliseconds> wanted_election_timer() {
  const auto number = parse_integer(annotation(kElectionTimer), 100, 600'000);
  return number ? std::optional(milliseconds(*number)) : std::nullopt;
}

const char* in_words(State lobby) {
  switch (lobby) {
    case State::empty: return "has lost its data";
    case State::damaged: return "has a damaged file";
    case State::failing: return "has a file that ovsdb-server fails on";
    default: return "has been unable to reconnect";
  }
}

}  // namespace

Supervisor::Supervisor(const Layout& layout)
    : layout_(layout),
      file_(layout),
      failures_file_(layout.in_run_folder("failures")),
      report_{.journal = Report::read(content_of(layout.in_run_folder("report.json"))).journal} {}

std::string Supervisor::report() const {
  const std::scoped_lock lock(report_mutex_);
  return report_.str();
}

void Supervisor::record(Deed deed, std::string text, const std::string& kept_file) {
  if (!kept_file.empty()) text += "; the old file is kept as " + kept_file;
  say("{}", text);
  const std::scoped_lock lock(report_mutex_);
  report_.add(deed, std::move(text));
  replace_file(layout_.in_run_folder("report.json"), report_.str(), 0640);
}

// A fault of the file comes before any other reason to wait in the lobby.
void Supervisor::start(std::optional<State> lobby) {
  server_.reset();
  file_.remove_drafts();
  if (const std::optional<State> fault = file_.fault()) lobby = fault;
  if (lobby) {
    say("this member is {}, and waits for the leader to invite it or for leave to found the cluster",
        name_of(*lobby));
    std::filesystem::remove(failures_file_);
  }
  server_.emplace(layout_, lobby);
  well_at_ = Clock::now();
  has_served_ = has_upgraded_ = false;
}

void Supervisor::check_server() {
  const std::optional<int> status = server_->exit_status();
  if (!status) return;
  // A kill says nothing about the file.
  if (!server_->lobby() && !contains(std::array{0, 128 + SIGKILL, 128 + SIGTERM}, *status))
    replace_file(failures_file_, fmt::format("{}{}\n", content_of(failures_file_), *status), 0640);
  fail("ovsdb-server has ended with status {}", *status);
}

// Leave is used up once the member has served or declined, however long the annotation stays.
bool Supervisor::may_found(State state) const {
  const std::string used = layout_.in_run_folder(kLeaveIsUsed);
  if (annotation(kFoundCluster).empty()) {
    std::filesystem::remove(used);
    return false;
  }
  if (is_serving(state)) replace_file(used, "", 0640);
  return !std::filesystem::exists(used);
}

void Supervisor::tick() {
  if (!server_) {
    const bool keeps_failing = split(content_of(failures_file_), '\n').size() >= kMostFailures;
    return start(keeps_failing ? std::optional(State::failing) : std::nullopt);
  }
  check_server();
  Member self = server_->look_at_self();
  const ClusterStatus status =
      self.state == State::apart ? server_->cluster_status().value_or(ClusterStatus()) : ClusterStatus();
  // One that has the leader's snapshot, and no vote yet, looks like any member without a leader.
  if (status.is_joining) self.state = State::joining;
  // A silent server is busy, as with a large snapshot.
  if (is_serving(self.state) || self.state == State::silent) well_at_ = Clock::now();
  if (is_serving(self.state) && !std::exchange(has_served_, true)) {
    std::filesystem::remove(failures_file_);
    file_.prune(kOldFilesKept);
  }
  if (self.state != State::leader)
    election_timer_ = status.election_timer.value_or(wanted_election_timer().value_or(election_timer_));

  const std::string invitation = server_->invitation();
  Situation situation{.self = self,
                      .is_invited = !invitation.empty(),
                      .may_found = may_found(self.state),
                      .waited = std::chrono::duration_cast<milliseconds>(Clock::now() - well_at_),
                      .election_timer = election_timer_};
  if (depends_on_peers(situation)) {
    situation.peers.emplace();
    for (int peer = 0; peer < layout_.members; ++peer) {
      if (peer != layout_.ordinal) situation.peers->push_back(server_->look_at(peer));
    }
  }
  if (self.state == State::leader) lead(self.cluster_id);
  {
    const std::scoped_lock lock(report_mutex_);
    report_.state = self.state;
    report_.election_timer_ms =
        self.state == State::leader ? std::optional(election_timer_.count()) : std::nullopt;
  }
  act(decide(situation), invitation);
}

void Supervisor::act(Action action, const std::string& invitation) {
  switch (action) {
    case Action::wait: return;
    case Action::try_again: break;
    case Action::found:
      record(Deed::founded, "founding an empty cluster", file_.found_empty(election_timer_));
      break;
    case Action::decline:
      replace_file(layout_.in_run_folder(kLeaveIsUsed), "", 0640);
      return record(Deed::declined, "not founding a cluster, since another member still has data");
    case Action::join:
      record(Deed::joined, "joining the cluster " + invitation, file_.join(invitation, *server_->lobby()));
      break;
    case Action::heal: {
      const std::uint64_t before = file_.inode();
      server_->compact();
      server_->back_up(file_.backup_path());
      server_.reset();
      record(
          Deed::healed,
          "most members have lost their data, so the cluster is founded anew from this member's; writes that "
          "had not reached it are lost",
          file_.refound(file_.inode() != before, election_timer_));
      break;
    }
    case Action::give_up:
      server_.reset();
      file_.give_up_joining();
      break;
    case Action::step_aside: return start(State::stale);
  }
  start(std::nullopt);
}

// It reads the list of servers before it looks, so the id that it removes is never one that has joined since.
void Supervisor::lead(const std::string& cluster_id) {
  const std::optional<ClusterStatus> status = server_->cluster_status();
  if (!status) return;
  election_timer_ = status->election_timer.value_or(election_timer_);
  for (int ordinal = 0; ordinal < layout_.members; ++ordinal) {
    const Listing* found = lookup(status->servers, layout_.name_of(ordinal));
    const std::optional<Listing> listing = found != nullptr ? std::optional(*found) : std::nullopt;
    if (ordinal == layout_.ordinal || is_in_touch(listing, election_timer_)) continue;
    const Member peer = server_->look_at(ordinal);
    const PeerAction action = decide_for_peer(listing, peer.state);
    if (action == PeerAction::invite && server_->invite(peer, cluster_id))
      say("invited {}", layout_.name_of(ordinal));
    if (action == PeerAction::kick && server_->kick(listing->server_id) &&
        std::exchange(kicked_[ordinal], listing->server_id) != listing->server_id) {
      record(Deed::removed_peer,
             fmt::format("{} {}; removing its old id {}, so that it can join again", layout_.name_of(ordinal),
                         in_words(peer.state), listing->server_id));
    }
  }
  const milliseconds wanted = wanted_election_timer().value_or(election_timer_);
  const std::optional<milliseconds> next = next_election_timer(election_timer_, wanted);
  if (next && server_->set_election_timer(*next) && next == wanted)
    record(Deed::changed_election_timer, fmt::format("setting the election timer to {} ms", wanted.count()));
  has_upgraded_ = has_upgraded_ || server_->upgrade_schema();
}

}  // namespace ovenbird::operators::ovn::member
