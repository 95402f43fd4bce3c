#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/ip.hpp"
#include "base/text.hpp"

namespace ovenbird {

// The values are IP protocol numbers.
enum class Protocol : std::uint8_t { tcp = 6, udp = 17, sctp = 132 };
inline constexpr std::array kProtocols = {Protocol::tcp, Protocol::udp, Protocol::sctp};

// In lower case, as OVN, OpenFlow and nftables all spell it.
constexpr const char* protocol_name(Protocol protocol) {
  return protocol == Protocol::tcp ? "tcp" : protocol == Protocol::udp ? "udp" : "sctp";
}

constexpr std::optional<Protocol> parse_protocol(std::string_view text) {
  if (text == "TCP" || text == "tcp") return Protocol::tcp;
  if (text == "UDP" || text == "udp") return Protocol::udp;
  if (text == "SCTP" || text == "sctp") return Protocol::sctp;
  return std::nullopt;
}

struct SocketAddress {
  IpAddress address;
  std::uint16_t port = 0;

  // From what str() gives.
  static std::optional<SocketAddress> parse(std::string_view text) {
    const auto colon = text.rfind(':');
    if (colon == std::string_view::npos) return std::nullopt;
    std::string_view host = text.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    const auto address = IpAddress::parse(host);
    const auto port = parse_integer(text.substr(colon + 1), 1, 65535);
    if (!address || !port || bracketed != (address->family() == Family::v6)) return std::nullopt;
    return SocketAddress{*address, static_cast<std::uint16_t>(*port)};
  }

  Family family() const { return address.family(); }
  std::string str() const { return address.with_port(port); }
  auto operator<=>(const SocketAddress&) const = default;
};

}  // namespace ovenbird
