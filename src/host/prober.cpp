#include "host/prober.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/containers.hpp"

namespace ovenbird::host {
namespace {

// A late answer counts too.
constexpr std::size_t kMaxOpen = 6;
constexpr int kMaxMisses = 1 << 30;

Fd begin_connection(const IpAddress& host, std::uint16_t port) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  const bool is_v4 = host.family() == Family::v4;
  std::ranges::copy(host.bytes(),
                    is_v4 ? reinterpret_cast<std::uint8_t*>(&v4.sin_addr) : v6.sin6_addr.s6_addr);
  const auto* to = is_v4 ? reinterpret_cast<const sockaddr*>(&v4) : reinterpret_cast<const sockaddr*>(&v6);
  Fd fd(socket(to->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const bool begun =
      fd && (connect(fd.get(), to, is_v4 ? sizeof v4 : sizeof v6) == 0 || errno == EINPROGRESS);
  return begun ? std::move(fd) : Fd();
}

bool is_answered(Fd& probe) {
  pollfd state{probe.get(), POLLOUT, 0};
  if (poll(&state, 1, 0) <= 0) return false;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(probe.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  probe = Fd();
  return error == 0 || error == ECONNREFUSED || error == ECONNRESET;
}

}  // namespace

void Prober::probe(const std::set<IpAddress>& hosts) {
  std::erase_if(hosts_, [&](const auto& entry) { return !hosts.contains(entry.first); });
  for (const IpAddress& host : hosts) {
    Probes& probes = hosts_[host];
    collect(probes);
    if (probes.open.size() == kMaxOpen) probes.open.pop_front();
    probes.open.push_back(begin_connection(host, port_));
  }
}

void Prober::collect(Probes& probes) {
  if (probes.open.empty()) return;
  probes.misses = std::min(probes.misses + 1, kMaxMisses);
  for (auto at = probes.open.rbegin(); at != probes.open.rend(); ++at) {
    if (!is_answered(*at)) continue;
    probes.misses = static_cast<int>(at - probes.open.rbegin());
    probes.has_answered = true;
    probes.open.erase(probes.open.begin(), at.base());
    return;
  }
}

int Prober::misses(const IpAddress& host) const {
  const Probes* probes = lookup(hosts_, host);
  return probes != nullptr ? probes->misses : 0;
}

bool Prober::has_answered(const IpAddress& host) const {
  const Probes* probes = lookup(hosts_, host);
  return probes != nullptr && probes->has_answered;
}

}  // namespace ovenbird::host
