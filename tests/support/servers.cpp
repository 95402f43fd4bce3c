#include "support/servers.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <mutex>
#include <thread>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ovenbird::support {
namespace {

using namespace std::chrono_literals;

// Calls bind() or connect() on a new socket.
Fd tcp_socket(const SocketAddress& at, int (*attach)(int, const sockaddr*, socklen_t)) {
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(at.port)};
  std::memcpy(&address.sin_addr, at.address.bytes().data(), sizeof address.sin_addr);
  if (attach(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return Fd();
  return fd;
}

// False once either side has closed.
bool pass_on(const Fd& from, const Fd& to) {
  std::array<char, 65536> buffer;
  const ssize_t size = recv(from.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size < 0) return errno == EAGAIN;
  return size > 0 && send(to.get(), buffer.data(), size, MSG_NOSIGNAL) == size;
}

}  // namespace

Daemon::Daemon(std::vector<std::string> arguments, const std::string& log,
               const std::function<bool()>& is_ready) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  const Fd output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  pid_ = fork();
  if (pid_ < 0) fail_errno("cannot start {}", arguments[0]);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output.get(), STDOUT_FILENO);
    dup2(output.get(), STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    execvp(pointers[0], pointers.data());
    _exit(127);
  }
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  std::string reason;
  while (waitpid(pid_, nullptr, WNOHANG) == 0) {
    try {
      if (is_ready()) return;
    } catch (const Error& error) {
      reason = error.what();
    }
    if (std::chrono::steady_clock::now() > deadline) signal(SIGKILL);
    std::this_thread::sleep_for(20ms);
  }
  fail("{} did not start ({}); ./dev test integration provides it. Its log:\n{}", join(arguments, " "),
       reason, read_file(log));
}

Daemon::~Daemon() {
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Daemon::signal(int number) const { kill(pid_, number); }

struct Relay::State {
  struct Pair {
    Fd client;
    Fd server;
  };

  void turn() {
    const std::lock_guard lock(mutex);
    if (Fd client{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)}; client && !down) {
      live.push_back({std::move(client), tcp_socket(server, connect)});
    }
    live.remove_if([](const Pair& pair) {
      return !pass_on(pair.client, pair.server) || !pass_on(pair.server, pair.client);
    });
  }

  Fd listener;
  SocketAddress server;
  std::mutex mutex;
  bool down = false;
  std::list<Pair> live;
  std::list<Pair> silent;
  std::jthread thread;
};

Relay::Relay(const SocketAddress& listen, const SocketAddress& server) : state_(std::make_unique<State>()) {
  state_->listener = tcp_socket(listen, bind);
  state_->server = server;
  if (::listen(state_->listener.get(), 16) != 0) fail("cannot listen on {}", listen.str());
  fcntl(state_->listener.get(), F_SETFL, O_NONBLOCK);
  state_->thread = std::jthread([state = state_.get()](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) state->turn();
  });
}

Relay::~Relay() = default;

void Relay::silence() {
  const std::lock_guard lock(state_->mutex);
  state_->silent.splice(state_->silent.end(), state_->live);
}

void Relay::set_down(bool down) {
  const std::lock_guard lock(state_->mutex);
  state_->down = down;
  if (down) state_->live.clear();
}

}  // namespace ovenbird::support
