#include "node/dns/name_resolver.hpp"

#include <random>

#include "base/stream.hpp"
#include "host/frames.hpp"
#include "network/services/services.hpp"

namespace ovenbird::node {
namespace {

constexpr int kLookUpsAtOnce = 16;
constexpr auto kLookUpTimeout = 2s;
// After a failure or an empty answer too.
constexpr auto kShortestPause = 5s;
constexpr auto kLongestPause = 30min;

}  // namespace

NameResolver::NameResolver(const AgentContext& context, AddressCache& cache)
    : AgentContext(context), cache_(cache) {
  zone_.acls.domains.observe([this](const network::DomainPattern& name, bool is_used) {
    if (name.is_wildcard()) return;
    for (Queue* queue : {&working_, &failing_}) queue->due.erase(name);
    if (is_used) working_.due[name] = Clock::now();
    work_.pull();
  });
  loop_.spawn(run());
}

Task<> NameResolver::run() {
  for (;;) {
    const Deadline next = std::min(start_due(working_), start_due(failing_));
    co_await work_.wait(next);
  }
}

Deadline NameResolver::start_due(Queue& queue) {
  for (; queue.running < kLookUpsAtOnce && !queue.due.empty(); ++queue.running) {
    auto& [name, due] =
        *std::ranges::min_element(queue.due, {}, [](const auto& each) { return each.second; });
    if (due > Clock::now()) return due;
    due = kNever;
    loop_.spawn(refresh(name, queue));
  }
  return kNever;
}

Task<host::DnsAnswer> NameResolver::learn(std::string name, Family family) {
  const std::vector<IpAddress> servers = zone_.feature<network::Services>().cluster_dns();
  if (servers.empty()) fail("kube-system has no DNS Service; name the cluster's DNS with --cluster-dns");
  const IpAddress& server = servers[server_ % servers.size()];
  host::DnsAnswer answer = co_await ask(server, name, family, Protocol::udp);
  if (answer.is_truncated) answer = co_await ask(server, name, family, Protocol::tcp);
  if (answer.has_failed) fail("the DNS server {} has no answer for {}", server, name);
  cache_.learn(answer, Clock::now());
  co_return answer;
}

Task<std::vector<IpAddress>> NameResolver::look_up(std::string name) {
  const auto pattern = network::DomainPattern::from(name, network::DomainPattern::Wildcard::one_label);
  std::vector<IpAddress> addresses;
  for (const Family family : zone_.config.plan.families()) {
    const host::DnsAnswer answer = co_await learn(pattern.str(), family);
    append(addresses, answer.addresses);
  }
  co_return addresses;
}

Task<> NameResolver::refresh(network::DomainPattern name, Queue& queue) {
  std::optional<Duration> ttl;
  bool has_failed = false;
  for (const Family family : zone_.config.plan.families()) {
    const std::size_t turn = server_;
    try {
      const host::DnsAnswer answer = co_await learn(name.str(), family);
      if (!answer.addresses.empty()) ttl = std::min<Duration>(ttl.value_or(kLongestPause), answer.ttl);
    } catch (const Error& error) {
      log::debug("looking up {}: {}", name.str(), error.what());
      failures_.increment();
      server_ = turn + 1;
      has_failed = true;
    }
  }
  if (queue.due.erase(name) > 0) {
    (has_failed ? failing_ : working_).due[name] =
        after(has_failed ? jitter(kShortestPause) : std::max<Duration>(ttl.value_or(0s), kShortestPause));
  }
  --queue.running;
  work_.pull();
}

Task<host::DnsAnswer> NameResolver::ask(IpAddress server, std::string name, Family family,
                                        Protocol protocol) {
  const auto id = static_cast<std::uint16_t>(std::random_device()());
  const std::string query = host::dns_query(id, name, family);
  const SocketAddress address{server, host::kDnsPort};
  const bool is_tcp = protocol == Protocol::tcp;
  Stream stream(loop_);
  stream.close_at(after(kLookUpTimeout));
  if (is_tcp) co_await stream.connect(address);
  if (!is_tcp) co_await stream.connect_udp(address);
  std::string request = is_tcp ? host::big_endian(query.size()) + query : query;
  co_await stream.write(std::move(request));
  for (std::string received;;) {
    const std::string_view bytes = co_await stream.read();
    if (bytes.empty()) fail("{} has closed the connection", server);
    const std::optional<std::string> message =
        is_tcp ? host::take_dns_message(received += bytes) : std::string(bytes);
    const std::optional<host::DnsAnswer> answer = message ? host::DnsAnswer::parse(*message) : std::nullopt;
    if (answer && answer->id == id && answer->names.front() == name) co_return *answer;
  }
}

}  // namespace ovenbird::node
