#include "inspect/check/probe.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "inspect/blocking.hpp"
#include "inspect/terminal.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::string_view kResults = "results ";
constexpr auto kProbeTimeout = 10s;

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

// Where nothing listens, a refusal shows that a connection gets through, and silence that it does not.
bool gets_through(const SocketAddress& target, std::chrono::seconds wait) {
  try {
    dial(target, SOCK_STREAM, wait);
    return true;
  } catch (const Error& error) {
    return std::string_view(error.what()) != kNoAnswer;
  }
}

// It offers four times the limit. The first half second uses up what the meter lets through at once.
void measure_rate(const Attempt& attempt, std::chrono::seconds wait) {
  constexpr std::size_t kBytes = 1200;
  constexpr auto kMeasured = 1500ms;
  const Fd socket = dial(attempt.target, SOCK_DGRAM, wait);
  // Until the datapath has cached the flow, each packet queues for ovs-vswitchd, ahead of other pods' first
  // packets. The second exchange has the connection in its final state.
  for (int round = 0; round < 2; ++round) exchange_on(socket, kSmall);
  std::string text(kGreeting);
  text.resize(kBytes, '\n');
  const auto pause = std::chrono::microseconds(kBytes * 8 * 1000 / (4 * attempt.number));
  const Deadline start = after(500ms);
  std::int64_t bits = 0;
  for (; Clock::now() < start + kMeasured; std::this_thread::sleep_for(pause)) {
    send(socket.get(), text.data(), text.size(), 0);
    for (char first = 0; recv(socket.get(), &first, 1, MSG_DONTWAIT) > 0;)
      bits += Clock::now() >= start ? 8 * kBytes : 0;
  }
  const std::int64_t rate = bits / kMeasured.count();
  if (rate == 0 || rate > attempt.number * 3 / 2)
    fail("{} kbit/s get through, with a limit of {}", rate, attempt.number);
}

void ask_group(const Attempt& attempt, std::chrono::seconds wait) {
  constexpr int kHops = 8;
  const Fd socket = probe_socket(attempt.target.family(), SOCK_DGRAM);
  limit_waits(socket, wait);
  set_ip_option(socket, attempt.target.family(), IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, kHops);
  std::string text(kGreeting);
  text.resize(kSmall, '\n');
  NativeAddress group(attempt.target);
  sendto(socket.get(), text.data(), text.size(), 0, group.get(), group.length);
  if (recv(socket.get(), text.data(), text.size(), 0) <= 0 || !text.contains(attempt.name))
    throw Error(kNoAnswer);
}

void try_policy(const Attempt& attempt, std::chrono::seconds wait, Outcome& outcome) {
  using enum Attempt::Kind;
  outcome.protocol =
      attempt.kind == denied || attempt.kind == open || attempt.kind == open_by_name ? "tcp" : "udp";
  if (attempt.kind == rate) return measure_rate(attempt, wait);
  if (attempt.kind == multicast) return ask_group(attempt, wait);
  if (attempt.kind == dscp) {
    const std::string seen(trim(exchange_on(dial(attempt.target, SOCK_DGRAM, wait), kSmall, kAskForDscp)));
    if (seen != std::to_string(attempt.number))
      fail("it arrives with the DSCP value {}, not {}", quote(seen), attempt.number);
    return;
  }
  if (attempt.kind == open_by_name) look_up_name(attempt);
  const bool is_open = gets_through(attempt.target, wait);
  if (attempt.kind != denied && !is_open) throw Error(kNoAnswer);
  if (attempt.kind == denied && is_open) throw Error(kGetsThrough);
  if (attempt.control && !gets_through(*attempt.control, wait))
    fail("no answer from {} either, which is not denied", attempt.control->str());
}

void try_once(const Attempt& attempt, std::chrono::seconds wait, Outcome& outcome) {
  using enum Attempt::Kind;
  outcome.protocol = attempt.kind == exchange || attempt.kind == connection ? "tcp" : "udp";
  if (attempt.kind > look_up) return try_policy(attempt, wait, outcome);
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

Attempt read_attempt(const Document& text) {
  const auto target = SocketAddress::parse(text["target"].text());
  if (!target || text["kind"].number() < 0 ||
      text["kind"].number() > static_cast<int>(Attempt::Kind::multicast))
    fail("an attempt is malformed");
  return {static_cast<Attempt::Kind>(text["kind"].number()),
          *target,
          text["name"].text(),
          IpAddress::parse(text["source"].text()),
          text["hidesSource"].flag(),
          SocketAddress::parse(text["control"].text()),
          std::max<std::int64_t>(text["number"].number(), 1)};
}

}  // namespace

json::object to_json(const Attempt& attempt) {
  return {{"kind", static_cast<int>(attempt.kind)},
          {"target", attempt.target.str()},
          {"name", attempt.name},
          {"source", attempt.source ? attempt.source->str() : ""},
          {"hidesSource", attempt.hides_source},
          {"control", attempt.control ? attempt.control->str() : ""},
          {"number", attempt.number}};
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
  for (const IpAddress& address : options.addresses) serve_probes({address, options.port}, options.name);
  for (const IpAddress& group : options.groups) serve_probes({group, options.port}, options.name);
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
