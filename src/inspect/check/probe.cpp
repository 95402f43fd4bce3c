#include "inspect/check/probe.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "base/files.hpp"
#include "inspect/blocking.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::string_view kGreeting = "ovenbird-probe";
constexpr std::string_view kResults = "results ";
// A reply is never longer than its request, so that a probe is of no use to a forger.
constexpr std::size_t kSmall = 160;
constexpr std::size_t kLargest = 65000;
constexpr auto kProbeTimeout = 10s;
constexpr auto kShortestWait = 1s;
constexpr auto kLongestWait = 4s;

// A busy node programs the paths one by one, so each that starts to work extends the deadline.
class SlidingDeadline {
 public:
  explicit SlidingDeadline(Duration span) : span_(span), limit_(after(3 * span)), end_(after(span)) {}

  void renew() { end_ = std::min(after(span_), limit_); }
  bool has_run_out() const { return Clock::now() >= end_.load(); }

 private:
  Duration span_;
  Deadline limit_;
  std::atomic<Deadline> end_;
};

struct NativeAddress {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  NativeAddress() = default;
  explicit NativeAddress(const SocketAddress& address) {
    addrinfo* found = nullptr;
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    if (getaddrinfo(address.address.str().c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0)
      fail("{} cannot be used here", address.str());
    length = found->ai_addrlen;
    std::memcpy(&storage, found->ai_addr, length);
    freeaddrinfo(found);
  }

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

std::string numeric_host(const sockaddr* address, socklen_t length) {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(address, length, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

void limit_waits(const Fd& socket, std::chrono::seconds wait) {
  const timeval limit{.tv_sec = wait.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
}

// It sends without fragments, whatever the kernel has learnt of the path.
Fd probe_socket(Family family, int type) {
  Fd made(socket(by_family(family, AF_INET, AF_INET6), type | SOCK_CLOEXEC, 0));
  if (!made) fail_errno("cannot open a socket");
  const int mode = IP_PMTUDISC_PROBE;
  if (type == SOCK_DGRAM)
    setsockopt(made.get(), by_family<int>(family, IPPROTO_IP, IPPROTO_IPV6),
               by_family(family, IP_MTU_DISCOVER, IPV6_MTU_DISCOVER), &mode, sizeof mode);
  return made;
}

[[noreturn]] void fail_exchange() {
  throw Error(errno == EAGAIN || errno == EINPROGRESS ? "no answer"
              : errno == ECONNREFUSED                 ? kRefused
                                                      : std::generic_category().message(errno));
}

Fd dial(const SocketAddress& target, int type, std::chrono::seconds wait) {
  Fd socket = probe_socket(target.family(), type);
  limit_waits(socket, wait);
  NativeAddress address(target);
  if (connect(socket.get(), address.get(), address.length) != 0) fail_exchange();
  return socket;
}

std::string exchange_on(const Fd& socket, std::size_t size) {
  std::string text(kGreeting);
  text.resize(size, '\n');
  if (send(socket.get(), text.data(), size, MSG_NOSIGNAL) < 0) fail_exchange();
  const ssize_t count = recv(socket.get(), text.data(), size, 0);
  if (count < 0) fail_exchange();
  return text.substr(0, count);
}

void judge(const Attempt& attempt, const std::string& reply, Outcome& outcome) {
  const std::vector<std::string_view> words = split(reply, '\n');
  if (words.size() != 3 || words[0] != kGreeting) fail("something other than a probe has answered");
  outcome.source = words[2];
  if (!attempt.name.empty() && words[1] != attempt.name)
    fail("{} has answered in place of {}", quote(words[1]), attempt.name);
  if (attempt.source && (IpAddress::parse(words[2]) == attempt.source) == attempt.hides_source)
    fail("the source was seen as {}{}", quote(words[2]),
         attempt.hides_source ? ", and should be hidden" : ", not " + attempt.source->str());
}

bool passes_size(const SocketAddress& target, std::size_t size, std::chrono::seconds wait = kShortestWait) {
  try {
    return exchange_on(dial(target, SOCK_DGRAM, wait), size).size() == size;
  } catch (const Error&) {
    return false;
  }
}

std::size_t header_bytes(Family family) { return by_family(family, 28, 48); }

// The link's MTU, and not the route's, which shrinks with path MTU discovery.
std::size_t link_mtu() {
  return static_cast<std::size_t>(
      parse_integer(trim(read_file("/sys/class/net/eth0/mtu")), 576, 65535).value_or(1280));
}

std::string size_failure(const SocketAddress& target) {
  const std::size_t headers = header_bytes(target.family());
  std::size_t good = kSmall;
  std::size_t bad = std::min(link_mtu() - headers, kLargest);
  if (!passes_size(target, good)) return "no answer, even to small packets";
  while (bad - good > 1) {
    const std::size_t middle = (good + bad) / 2;
    (passes_size(target, middle) ? good : bad) = middle;
  }
  return fmt::format("packets of more than {} bytes are lost, but the pods' MTU is {}", good + headers,
                     link_mtu());
}

void look_up_name(const Attempt& attempt) {
  addrinfo* found = nullptr;
  const addrinfo hints{.ai_family = by_family(attempt.target.family(), AF_INET, AF_INET6)};
  if (const int error = getaddrinfo(attempt.name.c_str(), nullptr, &hints, &found); error != 0)
    fail("{}: {}", attempt.name, gai_strerror(error));
  const std::string address = numeric_host(found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  if (IpAddress::parse(address) != attempt.target.address)
    fail("{} is {}, not {}", attempt.name, address, attempt.target.address);
}

void try_once(const Attempt& attempt, std::chrono::seconds wait, Outcome& outcome) {
  using enum Attempt::Kind;
  outcome.protocol = attempt.kind == exchange || attempt.kind == connection ? "tcp" : "udp";
  if (attempt.kind == look_up) return look_up_name(attempt);
  if (attempt.kind == full_size) {
    const std::size_t size = std::min(link_mtu() - header_bytes(attempt.target.family()), kLargest);
    if (!passes_size(attempt.target, size, wait)) fail("lost");
    return;
  }
  const Fd stream = dial(attempt.target, SOCK_STREAM, wait);
  if (attempt.kind == connection) {
    // A probe server sends first. Nothing is sent to any other server.
    std::string reply(kSmall, '\0');
    reply.resize(std::max<ssize_t>(recv(stream.get(), reply.data(), reply.size(), 0), 0));
    if (reply.starts_with(kGreeting)) judge(attempt, reply, outcome);
    return;
  }
  judge(attempt, exchange_on(stream, kSmall), outcome);
  outcome.protocol = "udp";
  judge(attempt, exchange_on(dial(attempt.target, SOCK_DGRAM, wait), kSmall), outcome);
}

Outcome keep_trying(const Attempt& attempt, SlidingDeadline& timeout) {
  for (auto wait = kShortestWait;; wait = std::min(2 * wait, kLongestWait)) {
    Outcome outcome;
    try {
      try_once(attempt, wait, outcome);
      timeout.renew();
      return outcome;
    } catch (const Error& error) {
      std::this_thread::sleep_for(200ms);
      if (!timeout.has_run_out()) continue;
      outcome.failure =
          attempt.kind == Attempt::Kind::full_size ? size_failure(attempt.target) : error.what();
      return outcome;
    }
  }
}

void answer_probes(const Fd& socket, int type, const std::string& name) {
  std::string request(kLargest, '\0');
  for (;;) {
    NativeAddress peer;
    const auto reply = [&] {
      return fmt::format("{}\n{}\n{}\n", kGreeting, name, numeric_host(peer.get(), peer.length));
    };
    if (type == SOCK_STREAM) {
      Fd client(accept(socket.get(), peer.get(), &peer.length));
      if (!client) continue;
      limit_waits(client, kLongestWait);
      const std::string text = reply();
      send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
      // To close with its request unread would reset the connection.
      std::thread([kept = std::move(client)] {
        std::array<char, kSmall> unread{};
        recv(kept.get(), unread.data(), unread.size(), 0);
      }).detach();
    } else if (const ssize_t count =
                   recvfrom(socket.get(), request.data(), request.size(), 0, peer.get(), &peer.length);
               count > 0 && request.starts_with(kGreeting)) {
      std::string text = reply();
      text.resize(count, '\n');
      sendto(socket.get(), text.data(), text.size(), 0, peer.get(), peer.length);
    }
  }
}

Attempt read_attempt(const Document& text) {
  const auto target = SocketAddress::parse(text["target"].text());
  if (!target || text["kind"].number() < 0 || text["kind"].number() > 3) fail("an attempt is malformed");
  return {static_cast<Attempt::Kind>(text["kind"].number()), *target, text["name"].text(),
          IpAddress::parse(text["source"].text()), text["hidesSource"].flag()};
}

}  // namespace

json::object to_json(const Attempt& attempt) {
  return {{"kind", static_cast<int>(attempt.kind)},
          {"target", attempt.target.str()},
          {"name", attempt.name},
          {"source", attempt.source ? attempt.source->str() : ""},
          {"hidesSource", attempt.hides_source}};
}

std::vector<Outcome> try_all(const std::vector<Attempt>& attempts, std::chrono::seconds timeout) {
  SlidingDeadline shared(timeout);
  auto running = transformed(attempts, [&](const Attempt& attempt) {
    return std::async(std::launch::async, keep_trying, attempt, std::ref(shared));
  });
  return transformed(running, &std::future<Outcome>::get);
}

std::vector<Outcome> read_outcomes(std::string_view log) {
  if (!log.starts_with(kResults) || !log.ends_with('\n')) return {};
  std::vector<Outcome> outcomes;
  for (const Document& each : parse_document(log.substr(kResults.size())).items())
    outcomes.push_back({each["failure"].text(), each["protocol"].text(), each["source"].text()});
  return outcomes;
}

void run_probe(const ProbeOptions& options) {
  // Process 1 has no default handlers.
  for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, [](int) { _exit(0); });
  for (const IpAddress& address : options.addresses) {
    for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
      Fd socket = probe_socket(address.family(), type);
      NativeAddress own({address, options.port});
      if (bind(socket.get(), own.get(), own.length) != 0 ||
          (type == SOCK_STREAM && listen(socket.get(), SOMAXCONN) != 0))
        fail_errno("cannot listen on {}", address.with_port(options.port));
      std::thread(answer_probes, std::move(socket), type, options.name).detach();
    }
  }
  if (!options.attempts.empty()) {
    std::vector<Attempt> attempts = transformed(parse_document(options.attempts).items(), read_attempt);
    for (Attempt& attempt : attempts) {
      const IpAddress* own = first_of(options.addresses, attempt.target.family());
      if (attempt.source && attempt.source->is_unspecified() && own != nullptr) attempt.source = *own;
    }
    json::array results;
    for (const Outcome& each : try_all(attempts, kProbeTimeout))
      results.push_back({{"failure", each.failure}, {"protocol", each.protocol}, {"source", each.source}});
    print(fmt::format("{}{}\n", kResults, json::serialize(results)));
  }
  for (;;) pause();
}

}  // namespace ovenbird::inspect
