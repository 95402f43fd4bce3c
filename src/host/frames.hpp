#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/transport.hpp"

// Ethernet frames as bytes.
namespace ovenbird::host {

std::string big_endian(std::uint64_t number, std::size_t bytes = 2);
// 0 beyond the end.
std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t length = 2);

// Who talks to whom.
struct Conversation {
  IpAddress source;
  // Its port is 0 for a protocol without ports, a later fragment, and behind IPv6's extension headers.
  SocketAddress destination;
  std::uint8_t protocol = 0;

  // Nothing unless the frame has an IP header.
  static std::optional<Conversation> parse(std::string_view frame);
  auto operator<=>(const Conversation&) const = default;
};

constexpr bool has_ports(std::uint8_t protocol) {
  return std::ranges::find(kProtocols, Protocol{protocol}) != kProtocols.end();
}

// A TCP segment or a UDP datagram.
struct Segment {
  Protocol protocol = Protocol::udp;
  SocketAddress source;
  SocketAddress destination;
  // Only for TCP.
  std::uint32_t sequence = 0;
  bool is_syn = false;
  // A part of the frame.
  std::string_view payload;

  // Nothing for another protocol, a fragment, IPv6's extension headers, or a frame that is cut short.
  static std::optional<Segment> parse(std::string_view frame);
};

// A frame that Segment::parse() takes, in IP fragments if it is larger than the MTU.
std::vector<std::string> fragments_of(std::string frame, std::size_t mtu, std::uint32_t id);

}  // namespace ovenbird::host
