#include "operators/ovn/member/database_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "operators/ovn/member/log_text.hpp"

namespace ovenbird::operators::ovn::member {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUnjoined = ".unjoined";

Command tool(std::vector<std::string> arguments, std::string output_file = {}) {
  arguments.insert(arguments.begin(), "ovsdb-tool");
  return {.arguments = std::move(arguments),
          .timeout = std::chrono::hours(1),
          .output_file = std::move(output_file)};
}

std::uintmax_t size_of(const std::string& path) { return fs::exists(path) ? fs::file_size(path) : 0; }

void sync_to_disk(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0) fail_errno("cannot sync {}", path);
}

// The newest first, if a time follows the prefix.
std::vector<std::string> files_beginning(const std::string& prefix) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(prefix).parent_path())) {
    if (entry.path().string().starts_with(prefix)) paths.push_back(entry.path());
  }
  std::ranges::sort(paths, std::greater());
  return paths;
}

}  // namespace

DatabaseFile::DatabaseFile(const Layout& layout)
    : layout_(layout), file_(layout.file()), draft_(layout.data_folder + "/draft") {
  if (access(layout.data_folder.c_str(), W_OK) != 0) fail_errno("cannot write to {}", layout.data_folder);
}

std::optional<State> DatabaseFile::fault() const {
  if (size_of(file_) == 0) return State::empty;
  return is_damaged() ? std::optional(State::damaged) : std::nullopt;
}

// A power cut leaves a torn last record, which Raft expects. Damage further up means that writes which this
// member acknowledged are gone, and ovsdb-server would go on as if it had never had them.
bool DatabaseFile::is_damaged() const {
  const Outcome reading = attempt_command(tool({"show-log", file_}, "/dev/null"));
  if (reading.status != 1) return false;
  if (reading.errors.contains("Permission denied")) fail("{}", trim(reading.errors));
  say("{}", trim(reading.errors));
  const std::optional<std::int64_t> offset = offset_in(reading.errors);
  if (!offset || attempt_command(tool({"db-sid", file_})).status != 0) return true;
  std::ifstream log(file_);
  return has_record(log.seekg(*offset + 1));
}

void DatabaseFile::give_up_joining() const {
  if (std::ifstream log(file_); log && !has_data(log) && !log.bad()) {
    fs::remove(file_);
  } else {
    fs::rename(file_, file_ + kUnjoined);
  }
}

std::uint64_t DatabaseFile::inode() const {
  struct stat about{};
  return stat(file_.c_str(), &about) == 0 ? about.st_ino : 0;
}

void DatabaseFile::remove_drafts() const {
  for (const std::string& path : files_beginning(draft_)) fs::remove(path);
}

void DatabaseFile::prune(std::size_t keep) const {
  fs::remove(file_ + kUnjoined);
  for (const char* kind : {".damaged-", ".stale-"}) {
    const std::vector<std::string> paths = files_beginning(file_ + kind);
    for (std::size_t at = keep; at < paths.size(); ++at) fs::remove(paths[at]);
  }
}

// In one step: a crash leaves the old file or the new.
std::string DatabaseFile::install_draft(std::string_view kind) const {
  sync_to_disk(draft_);
  std::string kept;
  if (size_of(file_) > 0) {
    std::string time = format_timestamp(std::chrono::system_clock::now());
    std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
    kept = fmt::format("{}.{}-{}", file_, kind, time);
    if (link(file_.c_str(), kept.c_str()) != 0) fs::copy_file(file_, kept);
  }
  fs::rename(draft_, file_);
  sync_to_disk(layout_.data_folder);
  remove_drafts();
  return kept;
}

// Clients turn away from a server whose log index is below one that they have seen, whatever its cluster. So
// a new cluster's log begins at the time in microseconds, and they need no restart.
void DatabaseFile::raise_index() const {
  const std::int64_t base =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  const std::string raised = draft_ + ".raised";
  std::ifstream in(draft_);
  std::ofstream out(raised);
  bool is_header = true;
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(kRecordMark)) continue;
    const Command digest{
        .arguments = {"sha1sum"},
        .input = with_raised_index(std::move(line), std::exchange(is_header, false), base) + "\n",
        .timeout = std::chrono::hours(1)};
    out << kRecordMark << digest.input.size() << ' ' << run_command(digest).substr(0, 40) << '\n'
        << digest.input;
    line = {};
  }
  out.close();
  if (in.bad() || !out) fail("cannot write {}", raised);
  if (attempt_command(tool({"check-cluster", raised})).status == 0) {
    fs::rename(raised, draft_);
  } else {
    say("this ovsdb-tool writes a log that is not understood here; restart the clients of an earlier cluster");
  }
}

// From a schema or a standalone database.
std::string DatabaseFile::found(const std::string& contents, milliseconds election_timer) const {
  run_command(tool({fmt::format("--election-timer={}", election_timer.count()), "create-cluster", draft_,
                    contents, layout_.remote(layout_.ordinal, layout_.raft_port)}));
  raise_index();
  return install_draft("superseded");
}

std::string DatabaseFile::found_empty(milliseconds election_timer) const {
  return found(layout_.schema_file(), election_timer);
}

// The log may hold entries that a later leader overruled, and a torn one, and ovsdb-tool would replay them
// all. Compacting drops those. Where the server has declined to, what it has applied is taken instead.
std::string DatabaseFile::refound(bool is_compacted, milliseconds election_timer) const {
  const std::string standalone = draft_ + ".standalone";
  if (!is_compacted || attempt_command(tool({"cluster-to-standalone", standalone, file_})).status != 0)
    fs::rename(backup_path(), standalone);
  return found(standalone, election_timer);
}

// For the leader's copy.
void DatabaseFile::make_room() const {
  if (fs::space(layout_.data_folder).available >= size_of(file_) + size_of(file_ + kUnjoined) + kMebibyte)
    return;
  say("the volume is nearly full, so the old files go");
  fs::remove(file_);
  prune(0);
}

std::string DatabaseFile::join(const std::string& cluster_id, State lobby) const {
  const Outcome own = attempt_command(tool({"db-cid", file_}));
  const bool is_of_another_cluster = own.status == 0 && trim(own.output) != cluster_id;
  if (!is_of_another_cluster) make_room();
  std::vector<std::string> arguments{"--cid=" + cluster_id, "join-cluster", draft_, layout_.schema,
                                     layout_.remote(layout_.ordinal, layout_.raft_port)};
  for (int peer = 0; peer < layout_.members; ++peer) {
    if (peer != layout_.ordinal) arguments.push_back(layout_.remote(peer, layout_.raft_port));
  }
  run_command(tool(std::move(arguments)));
  return install_draft(is_of_another_cluster ? "superseded" : lobby == State::damaged ? "damaged" : "stale");
}

}  // namespace ovenbird::operators::ovn::member
