#include "host/announcer.hpp"

#include <linux/if_packet.h>
#include <netinet/icmp6.h>
#include <netinet/if_ether.h>
#include <sys/socket.h>

#include <cstring>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/stream.hpp"

namespace ovenbird::host {
namespace {

// Any of them may be lost, and Linux ignores a change within a second of the last.
constexpr std::array<Duration, 5> kPauses = {100ms, 300ms, 800ms, 2s, 0s};

struct Advertisement {
  nd_neighbor_advert header;
  nd_opt_hdr option;
  Mac mac;
};

template <class Packet, class Destination>
void send_to(const Fd& socket, const Packet& packet, const Destination& to) {
  if (sendto(socket.get(), &packet, sizeof packet, 0, reinterpret_cast<const sockaddr*>(&to), sizeof to) < 0)
    fail_errno("cannot send");
}

void send_arp(const Fd& socket, const IpAddress& address, const Link& link) {
  ether_arp packet{.ea_hdr = {htons(ARPHRD_ETHER), htons(ETHERTYPE_IP), ETH_ALEN, 4, htons(ARPOP_REQUEST)}};
  std::ranges::copy(link.mac.bytes, packet.arp_sha);
  std::memcpy(packet.arp_spa, address.bytes().data(), sizeof packet.arp_spa);
  std::memcpy(packet.arp_tpa, packet.arp_spa, sizeof packet.arp_tpa);
  sockaddr_ll everyone{.sll_family = AF_PACKET,
                       .sll_protocol = htons(ETH_P_ARP),
                       .sll_ifindex = link.index,
                       .sll_halen = ETH_ALEN};
  std::memset(everyone.sll_addr, 0xff, ETH_ALEN);
  send_to(socket, packet, everyone);
}

void send_advertisement(const Fd& socket, const IpAddress& address, const Link& link) {
  Advertisement packet{.option = {ND_OPT_TARGET_LINKADDR, 1}, .mac = link.mac};
  packet.header.nd_na_type = ND_NEIGHBOR_ADVERT;
  packet.header.nd_na_flags_reserved = ND_NA_FLAG_OVERRIDE;
  std::ranges::copy(address.bytes(), packet.header.nd_na_target.s6_addr);
  sockaddr_in6 everyone{.sin6_family = AF_INET6, .sin6_scope_id = static_cast<std::uint32_t>(link.index)};
  std::ranges::copy(IpAddress::from("ff02::1").bytes(), everyone.sin6_addr.s6_addr);
  send_to(socket, packet, everyone);
}

Fd open_advertisement_socket() {
  Fd fd(socket(AF_INET6, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_ICMPV6));
  if (!fd) return fd;
  icmp6_filter filter{};
  ICMP6_FILTER_SETBLOCKALL(&filter);
  ICMP6_FILTER_SETPASS(ND_NEIGHBOR_ADVERT, &filter);
  setsockopt(fd.get(), IPPROTO_ICMPV6, ICMP6_FILTER, &filter, sizeof filter);
  for (const auto& [option, value] : {std::pair(IPV6_MULTICAST_HOPS, 255), std::pair(IPV6_MULTICAST_LOOP, 0)})
    setsockopt(fd.get(), IPPROTO_IPV6, option, &value, sizeof value);
  return fd;
}

// The address and MAC of a gratuitous ARP or unsolicited neighbour advertisement.
std::optional<std::pair<IpAddress, Mac>> read_announcement(Family family,
                                                           std::span<const std::uint8_t> bytes) {
  if (family == Family::v4) {
    ether_arp packet{};
    if (bytes.size() < sizeof packet) return std::nullopt;
    std::memcpy(&packet, bytes.data(), sizeof packet);
    if (!std::ranges::equal(packet.arp_spa, packet.arp_tpa)) return std::nullopt;
    return std::pair(*IpAddress::from_bytes(packet.arp_spa), Mac{std::to_array(packet.arp_sha)});
  }
  Advertisement packet{};
  if (bytes.size() < sizeof packet) return std::nullopt;
  std::memcpy(&packet, bytes.data(), sizeof packet);
  if ((packet.header.nd_na_flags_reserved & ND_NA_FLAG_SOLICITED) != 0) return std::nullopt;
  return std::pair(*IpAddress::from_bytes(packet.header.nd_na_target.s6_addr), packet.mac);
}

}  // namespace

Announcer::Announcer(Loop& loop, std::function<void(const IpAddress&)> on_conflict)
    : loop_(loop), on_conflict_(std::move(on_conflict)), work_(loop) {
  loop.spawn(run());
}

void Announcer::hold(const std::map<IpAddress, Link>& addresses) {
  std::erase_if(held_, [&](const auto& entry) {
    const Link* link = lookup(addresses, entry.first);
    return link == nullptr || link->index != entry.second.link.index;
  });
  for (const auto& [address, link] : addresses) {
    if (held_.try_emplace(address, link, static_cast<int>(kPauses.size())).second) work_.pull();
  }
}

Task<> Announcer::run() {
  Deadline next = kNever;
  for (;;) {
    co_await work_.wait(std::exchange(next, kNever));
    for (auto& [address, held] : held_) {
      if (held.times_left == 0) continue;
      announce(address, held.link);
      const Duration pause = kPauses[kPauses.size() - held.times_left--];
      if (held.times_left > 0) next = std::min(next, after(pause));
    }
  }
}

void Announcer::announce(const IpAddress& address, const Link& link) {
  try {
    by_family(address.family(), send_arp, send_advertisement)(socket_for(address.family()), address, link);
    last_error_.clear();
  } catch (const Error& error) {
    last_error_.report(fmt::format("{} on {}: {}", address, link.name, error.what()));
  }
}

const Fd& Announcer::socket_for(Family family) {
  Fd& fd = sockets_[family];
  if (fd) return fd;
  fd = family == Family::v4
           ? Fd(socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, htons(ETH_P_ARP)))
           : open_advertisement_socket();
  if (!fd) fail_errno("cannot open a raw socket");
  watch_descriptor(loop_, fd.get(), [this, family] { receive(family); });
  return fd;
}

void Announcer::receive(Family family) {
  std::array<std::uint8_t, 64> buffer{};
  for (ssize_t size = 0; (size = recv(sockets_[family].get(), buffer.data(), buffer.size(), 0)) >= 0;) {
    const auto heard = read_announcement(family, std::span(buffer).first(size));
    const Held* held = heard ? lookup(held_, heard->first) : nullptr;
    if (held != nullptr && heard->second != held->link.mac) on_conflict_(heard->first);
  }
}

}  // namespace ovenbird::host
