#include "base/ip.hpp"

#include <arpa/inet.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ovenbird {

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.contains('\0')) return std::nullopt;
  text.copy(terminated.data(), text.size());
  IpAddress address(text.contains(':') ? Family::v6 : Family::v4);
  if (inet_pton(by_family(address.family_, AF_INET, AF_INET6), terminated.data(), address.bytes_.data()) !=
      1) {
    return std::nullopt;
  }
  return address;
}

IpAddress IpAddress::from(std::string_view text) {
  if (const auto address = parse(text)) return *address;
  fail("{} is not an IP address", quote(text));
}

std::optional<IpAddress> IpAddress::from_bytes(std::span<const std::uint8_t> bytes) {
  if (bytes.size() != 4 && bytes.size() != 16) return std::nullopt;
  IpAddress address(bytes.size() == 4 ? Family::v4 : Family::v6);
  std::ranges::copy(bytes, address.bytes_.begin());
  return address;
}

bool IpAddress::is_link_local() const {
  return by_family(family_, bytes_[0] == 169 && bytes_[1] == 254,
                   bytes_[0] == 0xfe && (bytes_[1] & 0xc0) == 0x80);
}

bool IpAddress::is_loopback() const {
  return by_family(family_, bytes_[0] == 127, *this == IpAddress(Family::v6).plus(1));
}

bool IpAddress::is_multicast() const {
  return by_family(family_, (bytes_[0] & 0xf0) == 0xe0, bytes_[0] == 0xff);
}

IpAddress IpAddress::plus(std::uint64_t count, int shift) const {
  __extension__ using Wide = unsigned __int128;
  Wide carry = shift < 128 ? Wide{count} << shift : 0;
  IpAddress sum = *this;
  for (auto i = bytes().size(); i-- > 0 && carry != 0;) {
    carry += sum.bytes_[i];
    sum.bytes_[i] = static_cast<std::uint8_t>(carry);
    carry >>= 8;
  }
  return sum;
}

IpAddress IpAddress::masked(int length) const {
  IpAddress out = *this;
  for (std::uint8_t& byte : out.bytes_) {
    byte &= static_cast<std::uint8_t>(0xff00 >> std::clamp(length, 0, 8));
    length -= 8;
  }
  return out;
}

std::string IpAddress::str() const {
  if (family_ == Family::v4) return fmt::format("{}.{}.{}.{}", bytes_[0], bytes_[1], bytes_[2], bytes_[3]);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, bytes_.data(), text.data(), text.size());
}

std::string IpAddress::with_port(std::uint16_t port) const {
  return family_ == Family::v4 ? fmt::format("{}:{}", str(), port) : fmt::format("[{}]:{}", str(), port);
}

std::optional<Subnet> Subnet::parse(std::string_view text) {
  const auto slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) return std::nullopt;
  const auto length = parse_integer(text.substr(slash + 1), 0, address_bits(address->family()));
  if (!length) return std::nullopt;
  return Subnet{*address, static_cast<std::uint8_t>(*length)};
}

Subnet Subnet::from(std::string_view text) {
  if (const auto subnet = parse(text)) return *subnet;
  fail("{} is not an address with a prefix length, such as 10.0.0.0/16", quote(text));
}

Subnet Subnet::host(const IpAddress& address) {
  return {address, static_cast<std::uint8_t>(address_bits(address.family()))};
}

std::uint64_t Subnet::size() const {
  return std::uint64_t{1} << std::min(address_bits(family()) - length, 63);
}

bool Subnet::contains(const IpAddress& other) const { return other.masked(length) == address.masked(length); }

std::string Subnet::str() const { return fmt::format("{}/{}", address, length); }

bool any_contains(std::span<const Subnet> subnets, const IpAddress& address) {
  return std::ranges::any_of(subnets, [&](const Subnet& subnet) { return subnet.contains(address); });
}

std::optional<Mac> Mac::parse(std::string_view text) {
  Mac mac;
  if (text.size() != 17) return std::nullopt;
  for (std::size_t i = 0; i < mac.bytes.size(); ++i) {
    const char* first = &text[3 * i];
    if (std::from_chars(first, first + 2, mac.bytes[i], 16).ptr != first + 2) return std::nullopt;
    if (i < 5 && first[2] != ':') return std::nullopt;
  }
  return mac;
}

Mac Mac::for_address(const IpAddress& address) {
  Mac mac{{0x0a, 0x58}};
  if (address.family() == Family::v4) {
    std::copy_n(address.bytes().begin(), 4, mac.bytes.begin() + 2);
  } else {
    std::copy_n(sha256(address.str()).begin(), 4, mac.bytes.begin() + 2);
  }
  return mac;
}

std::string Mac::str() const { return fmt::format("{:02x}", fmt::join(bytes, ":")); }

}  // namespace ovenbird
