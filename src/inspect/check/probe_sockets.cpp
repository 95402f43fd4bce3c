#include "inspect/check/probe_sockets.hpp"

#include <netdb.h>
#include <netinet/in.h>

#include <cstring>
#include <thread>

#include "base/error.hpp"

namespace ovenbird::inspect {
namespace {

[[noreturn]] void fail_exchange() {
  throw Error(errno == EAGAIN || errno == EINPROGRESS ? kNoAnswer
              : errno == ECONNREFUSED                 ? kRefused
                                                      : std::generic_category().message(errno));
}

std::string reply_to(NativeAddress& peer, const std::string& name) {
  return fmt::format("{}\n{}\n{}\n", kGreeting, name, numeric_host(peer.get(), peer.length));
}

void answer_connections(const Fd& socket, const std::string& name) {
  for (;;) {
    NativeAddress peer;
    Fd client(accept(socket.get(), peer.get(), &peer.length));
    if (!client) continue;
    limit_waits(client, kLongestWait);
    const std::string text = reply_to(peer, name);
    send(client.get(), text.data(), text.size(), MSG_NOSIGNAL);
    // To close with its request unread would reset the connection.
    std::thread([kept = std::move(client)] {
      std::array<char, kSmall> unread{};
      recv(kept.get(), unread.data(), unread.size(), 0);
    }).detach();
  }
}

// IPv4 gives the field as a byte, and IPv6 as an int.
int dscp_of(msghdr& message) {
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  int traffic_class = header != nullptr ? *CMSG_DATA(header) : 0;
  if (header != nullptr && header->cmsg_level == IPPROTO_IPV6)
    std::memcpy(&traffic_class, CMSG_DATA(header), sizeof(int));
  return traffic_class >> 2;
}

void answer_datagrams(const Fd& socket, const std::string& name) {
  std::string request(kLargest, '\0');
  for (;;) {
    NativeAddress peer;
    iovec data{request.data(), request.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{peer.get(), peer.length, &data, 1, control.data(), control.size()};
    const ssize_t count = recvmsg(socket.get(), &message, 0);
    if (count <= 0 || !request.starts_with(kGreeting)) continue;
    peer.length = message.msg_namelen;
    const bool asks_for_dscp = std::string_view(request).substr(kGreeting.size()).starts_with(kAskForDscp);
    std::string text = asks_for_dscp ? std::to_string(dscp_of(message)) : reply_to(peer, name);
    text.resize(count, '\n');
    sendto(socket.get(), text.data(), text.size(), 0, peer.get(), peer.length);
  }
}

}  // namespace

NativeAddress::NativeAddress(const SocketAddress& address) {
  addrinfo* found = nullptr;
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
  if (getaddrinfo(address.address.str().c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0)
    fail("{} cannot be used here", address.str());
  length = found->ai_addrlen;
  std::memcpy(&storage, found->ai_addr, length);
  freeaddrinfo(found);
}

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

void set_ip_option(const Fd& socket, Family family, int v4_name, int v6_name, int value) {
  setsockopt(socket.get(), by_family<int>(family, IPPROTO_IP, IPPROTO_IPV6),
             by_family(family, v4_name, v6_name), &value, sizeof value);
}

Fd probe_socket(Family family, int type) {
  Fd made(socket(by_family(family, AF_INET, AF_INET6), type | SOCK_CLOEXEC, 0));
  if (!made) fail_errno("cannot open a socket");
  if (type == SOCK_DGRAM) set_ip_option(made, family, IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, IP_PMTUDISC_PROBE);
  return made;
}

Fd dial(const SocketAddress& target, int type, std::chrono::seconds wait) {
  Fd socket = probe_socket(target.family(), type);
  limit_waits(socket, wait);
  NativeAddress address(target);
  if (connect(socket.get(), address.get(), address.length) != 0) fail_exchange();
  return socket;
}

std::string exchange_on(const Fd& socket, std::size_t size, std::string_view question) {
  std::string text = fmt::format("{}{}", kGreeting, question);
  text.resize(size, '\n');
  if (send(socket.get(), text.data(), size, MSG_NOSIGNAL) < 0) fail_exchange();
  const ssize_t count = recv(socket.get(), text.data(), size, 0);
  if (count < 0) fail_exchange();
  return text.substr(0, count);
}

void serve_probes(const SocketAddress& address, const std::string& name) {
  const Family family = address.family();
  NativeAddress own(address);
  for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
    const bool is_stream = type == SOCK_STREAM;
    if (is_stream && address.address.is_multicast()) continue;
    Fd socket = probe_socket(family, type);
    if (bind(socket.get(), own.get(), own.length) != 0 || (is_stream && listen(socket.get(), SOMAXCONN) != 0))
      fail_errno("cannot listen on {}", address.str());
    if (!is_stream) set_ip_option(socket, family, IP_RECVTOS, IPV6_RECVTCLASS, 1);
    const group_req group{.gr_group = own.storage};
    if (address.address.is_multicast() &&
        setsockopt(socket.get(), by_family<int>(family, IPPROTO_IP, IPPROTO_IPV6), MCAST_JOIN_GROUP, &group,
                   sizeof group) != 0)
      fail_errno("cannot join {}", address.address);
    std::thread(is_stream ? answer_connections : answer_datagrams, std::move(socket), name).detach();
  }
}

}  // namespace ovenbird::inspect
