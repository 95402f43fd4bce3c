#include "host/netlink.hpp"

#include "base/containers.hpp"
#include "base/error.hpp"

namespace ovenbird::host::netlink {
namespace {

struct alignas(nlmsghdr) Buffer : std::array<char, 32768> {};

void walk(const void* first, std::size_t size, FunctionRef<void(Attribute)> visit) {
  const char* end = static_cast<const char*>(first) + size;
  for (const auto* at = static_cast<const nlattr*>(first);
       mnl_attr_ok(at, static_cast<int>(end - reinterpret_cast<const char*>(at))); at = mnl_attr_next(at)) {
    visit({at});
  }
}

void walk(const Buffer& buffer, ssize_t size, FunctionRef<void(const nlmsghdr&)> visit) {
  int left = static_cast<int>(size);
  for (const auto* at = reinterpret_cast<const nlmsghdr*>(buffer.data()); mnl_nlmsg_ok(at, left);
       at = mnl_nlmsg_next(at, &left)) {
    visit(*at);
  }
}

}  // namespace

Message::Message(std::uint16_t type, int flags) {
  nlmsghdr* header = mnl_nlmsg_put_header(buffer_.data());
  header->nlmsg_type = type;
  header->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
}

void Message::put(std::uint16_t type, std::span<const std::uint8_t> bytes) {
  // Half the buffer stays free for the small attributes, which are not checked.
  if (!mnl_attr_put_check(raw(), buffer_.size() / 2, type, bytes.size(), bytes.data())) {
    fail("a netlink request is too large");
  }
}

void Message::put(std::uint16_t type, const std::string& text) {
  put(type, std::span(reinterpret_cast<const std::uint8_t*>(text.c_str()), text.size() + 1));
}

void Message::nest(std::uint16_t type, FunctionRef<void()> fill) {
  nlattr* start = mnl_attr_nest_start(raw(), type);
  fill();
  mnl_attr_nest_end(raw(), start);
}

std::span<const std::uint8_t> Attribute::bytes() const {
  return {static_cast<const std::uint8_t*>(mnl_attr_get_payload(raw)), mnl_attr_get_payload_len(raw)};
}

void Attribute::children(FunctionRef<void(Attribute)> visit) const {
  walk(bytes().data(), bytes().size(), visit);
}

void attributes(const nlmsghdr& message, std::size_t header_size, FunctionRef<void(Attribute)> visit) {
  walk(mnl_nlmsg_get_payload_offset(&message, header_size),
       mnl_nlmsg_get_payload_len(&message) - MNL_ALIGN(header_size), visit);
}

std::uint8_t address_family(Family family) { return by_family(family, AF_INET, AF_INET6); }

Socket::Socket(int protocol, unsigned groups)
    : socket_(mnl_socket_open2(protocol, SOCK_CLOEXEC), mnl_socket_close) {
  if (!socket_ || mnl_socket_bind(socket_.get(), groups, MNL_SOCKET_AUTOPID) != 0) {
    fail_errno("cannot open a netlink socket");
  }
}

int Socket::request(Message& message, FunctionRef<void(const nlmsghdr&)> visit) {
  message.raw()->nlmsg_seq = ++sequence_;
  if (mnl_socket_sendto(socket_.get(), message.raw(), message.raw()->nlmsg_len) < 0) return errno;
  Buffer buffer;
  std::optional<int> result;
  bool torn = false;
  while (!result) {
    const ssize_t size = mnl_socket_recvfrom(socket_.get(), buffer.data(), buffer.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return errno;
    walk(buffer, size, [&](const nlmsghdr& reply) {
      if (reply.nlmsg_seq != sequence_) return;
      torn |= (reply.nlmsg_flags & NLM_F_DUMP_INTR) != 0;
      if (reply.nlmsg_type == NLMSG_ERROR || reply.nlmsg_type == NLMSG_DONE) {
        result = -*static_cast<const int*>(mnl_nlmsg_get_payload(&reply));
      } else {
        visit(reply);
      }
    });
  }
  return *result == 0 && torn ? EAGAIN : *result;
}

int Socket::request(Message& message) {
  return request(message, [](const nlmsghdr&) {});
}

bool Socket::drain(FunctionRef<void(const nlmsghdr&)> visit) {
  Buffer buffer;
  bool complete = true;
  for (;;) {
    const ssize_t size = recv(fd(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size < 0 && errno != ENOBUFS) return complete;
    if (size < 0) {
      complete = false;
    } else {
      walk(buffer, size, visit);
    }
  }
}

void check(int error, const std::string& action, std::initializer_list<int> harmless) {
  if (error == 0 || contains(harmless, error)) return;
  errno = error;
  fail_errno("cannot {}", action);
}

}  // namespace ovenbird::host::netlink
