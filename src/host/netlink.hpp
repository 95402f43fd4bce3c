#pragma once

#include <libmnl/libmnl.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/function_ref.hpp"
#include "base/ip.hpp"

// libmnl with ownership and errors. Only this folder's sources include it.
namespace ovenbird::host::netlink {

class Message {
 public:
  Message(std::uint16_t type, int flags);
  Message(const Message&) = delete;

  // The fixed header that follows netlink's own, zeroed. It comes before any attribute.
  template <class Header>
  Header& header() {
    return *static_cast<Header*>(mnl_nlmsg_put_extra_header(raw(), sizeof(Header)));
  }

  void put(std::uint16_t type, std::span<const std::uint8_t> bytes);
  void put(std::uint16_t type, std::uint32_t number) { mnl_attr_put_u32(raw(), type, number); }
  void put(std::uint16_t type, const std::string& text);
  void put(std::uint16_t type, const IpAddress& address) { put(type, address.bytes()); }
  void nest(std::uint16_t type, FunctionRef<void()> fill);

  nlmsghdr* raw() { return reinterpret_cast<nlmsghdr*>(buffer_.data()); }

 private:
  alignas(nlmsghdr) std::array<char, 8192> buffer_{};
};

struct Attribute {
  const nlattr* raw;

  std::uint16_t type() const { return mnl_attr_get_type(raw); }
  std::span<const std::uint8_t> bytes() const;
  std::uint32_t u32() const { return mnl_attr_get_u32(raw); }
  std::uint16_t u16() const { return mnl_attr_get_u16(raw); }
  std::string text() const { return mnl_attr_get_str(raw); }
  std::optional<IpAddress> address() const { return IpAddress::from_bytes(bytes()); }
  void children(FunctionRef<void(Attribute)> visit) const;
};

void attributes(const nlmsghdr& message, std::size_t header_size, FunctionRef<void(Attribute)> visit);

// Visits a message's attributes, and returns its fixed header.
template <class Header>
const Header& read(const nlmsghdr& message, FunctionRef<void(Attribute)> visit) {
  attributes(message, sizeof(Header), visit);
  return *static_cast<const Header*>(mnl_nlmsg_get_payload(&message));
}

std::uint8_t address_family(Family family);

// Belongs to the network namespace that the thread was in when it was made.
class Socket {
 public:
  explicit Socket(int protocol, unsigned groups = 0);

  int fd() const { return mnl_socket_get_fd(socket_.get()); }

  // Sends a request and visits its replies. Returns the kernel's errno, or 0.
  int request(Message& message, FunctionRef<void(const nlmsghdr&)> visit);
  int request(Message& message);

  // Visits the notifications that are waiting. False when the kernel had to drop some.
  bool drain(FunctionRef<void(const nlmsghdr&)> visit);

 private:
  std::unique_ptr<mnl_socket, decltype(&mnl_socket_close)> socket_;
  std::uint32_t sequence_ = 0;
};

// An Error that says what could not be done, unless `error` is 0 or among `harmless`.
void check(int error, const std::string& action, std::initializer_list<int> harmless = {});

}  // namespace ovenbird::host::netlink
