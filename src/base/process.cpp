#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ovenbird {
namespace {

constexpr std::size_t kOutputLimit = 64 * kMebibyte;

struct Pipe {
  Fd read;
  Fd write;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_errno("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::vector<char*> pointers(std::vector<std::string>& strings) {
  std::vector<char*> out = transformed(strings, [](std::string& string) { return string.data(); });
  out.push_back(nullptr);
  return out;
}

pid_t start(const Command& command, int out, int err) {
  // Input from a file cannot deadlock against output.
  const Fd input(memfd_create("input", MFD_CLOEXEC));
  if (!input) fail_errno("cannot make a file in memory");
  write_all(input, command.input, "a program's input");
  lseek(input.get(), 0, SEEK_SET);

  auto variables =
      transformed(command.environment, [](const auto& each) { return each.first + "=" + each.second; });
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!command.environment.contains(std::string(variable.substr(0, variable.find('='))))) {
      variables.emplace_back(variable);
    }
  }
  std::vector<std::string> arguments = command.arguments;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  if (command.output_file.empty()) {
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, command.output_file.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0640);
  }
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // The loop ignores SIGPIPE, and exec would pass that on.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments.front().c_str(), &actions, &attributes,
                                 pointers(arguments).data(), pointers(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_errno("cannot run {}", arguments.front());
  return pid;
}

// Reads both streams until the program has ended and all that it wrote is in. The streams' own end proves
// nothing: a program may close them early, or leave a child behind that holds them. False when the time or
// the size limit comes first.
bool collect(pid_t pid, std::array<pollfd, 2> streams, std::array<std::string, 2>& texts,
             std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::array<char, 16384> chunk{};
  while (std::chrono::steady_clock::now() < deadline && texts[0].size() + texts[1].size() <= kOutputLimit) {
    siginfo_t exit{};
    const bool ended = waitid(P_PID, pid, &exit, WEXITED | WNOHANG | WNOWAIT) != 0 || exit.si_pid != 0;
    const bool about_to_end = streams[0].fd < 0 && streams[1].fd < 0;
    const int ready = poll(streams.data(), streams.size(), ended ? 0 : about_to_end ? 1 : 50);
    if (ready == 0 && ended) return true;
    for (std::size_t i = 0; ready > 0 && i < streams.size(); ++i) {
      if (streams[i].revents == 0) continue;
      const ssize_t count = read(streams[i].fd, chunk.data(), chunk.size());
      if (count > 0) texts[i].append(chunk.data(), count);
      if (count == 0) streams[i].fd = -1;
    }
  }
  return false;
}

int shell_status(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

}  // namespace

Outcome attempt_command(const Command& command) {
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  const pid_t pid = start(command, out.write.get(), err.write.get());
  out.write = Fd();
  err.write = Fd();

  std::array<std::string, 2> texts;
  const bool finished =
      collect(pid, {{{out.read.get(), POLLIN, 0}, {err.read.get(), POLLIN, 0}}}, texts, command.timeout);
  if (!finished) kill(pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }

  const std::string& program = command.arguments.front();
  if (!finished) fail("{} did not finish within {} s and 64 MiB of output", program, command.timeout.count());
  return {shell_status(status), std::move(texts[0]), std::move(texts[1])};
}

std::string run_command(const Command& command) {
  Outcome outcome = attempt_command(command);
  const std::string& program = command.arguments.front();
  if (outcome.status > 128 && outcome.status < 128 + SIGRTMIN)
    fail("{} died of signal {}", program, outcome.status - 128);
  if (outcome.status != 0) {
    fail("{} exited with status {}: {}", program, outcome.status,
         join(split(std::string_view(outcome.errors).substr(0, 1000), '\n'), "; "));
  }
  return std::move(outcome.output);
}

Daemon::Daemon(std::vector<std::string> arguments)
    : pid_(start({.arguments = std::move(arguments)}, STDOUT_FILENO, STDERR_FILENO)) {}

Daemon::~Daemon() {
  if (!status()) kill(pid_, SIGTERM);
  wait();
}

void Daemon::reap(int options) {
  int status = 0;
  if (waitpid(pid_, &status, options) == pid_) status_ = shell_status(status);
}

std::optional<int> Daemon::status() {
  if (!status_) reap(WNOHANG);
  return status_;
}

void Daemon::wait() {
  while (!status_) reap(0);
}

const char* version() { return OVENBIRD_VERSION; }

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace ovenbird
