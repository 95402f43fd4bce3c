#pragma once

#include <fmt/format.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/containers.hpp"

namespace ovenbird {

enum class Family : std::uint8_t { v4, v6 };

inline constexpr std::array kFamilies = {Family::v4, Family::v6};

// Picks the spelling for a family, so that both share one code path.
template <class T>
constexpr T by_family(Family family, T v4, T v6) {
  return family == Family::v4 ? v4 : v6;
}

constexpr const char* family_name(Family family) { return by_family(family, "IPv4", "IPv6"); }
constexpr int address_bits(Family family) { return by_family(family, 32, 128); }

template <class T>
struct PerFamily {
  T v4{};
  T v6{};

  T& operator[](Family family) { return family == Family::v4 ? v4 : v6; }
  const T& operator[](Family family) const { return family == Family::v4 ? v4 : v6; }
  bool operator==(const PerFamily&) const = default;
};

class IpAddress {
 public:
  IpAddress() = default;
  // The unspecified address of a family.
  explicit IpAddress(Family family) : family_(family) {}

  static std::optional<IpAddress> parse(std::string_view text);
  // As parse(), but bad text is an Error.
  static IpAddress from(std::string_view text);
  // Four or sixteen bytes, in network order.
  static std::optional<IpAddress> from_bytes(std::span<const std::uint8_t> bytes);

  Family family() const { return family_; }
  std::span<const std::uint8_t> bytes() const {
    return {bytes_.data(), by_family<std::size_t>(family_, 4, 16)};
  }
  bool is_link_local() const;
  bool is_loopback() const;
  bool is_multicast() const;
  bool is_unspecified() const { return *this == IpAddress(family_); }

  // This address plus `count` blocks of 2^shift addresses. Wraps around at the end of the family.
  IpAddress plus(std::uint64_t count, int shift = 0) const;
  // With all but the first `length` bits cleared.
  IpAddress masked(int length) const;

  std::string str() const;
  // 192.0.2.1:80 or [2001:db8::1]:80.
  std::string with_port(std::uint16_t port) const;

  auto operator<=>(const IpAddress&) const = default;

 private:
  Family family_ = Family::v4;
  std::array<std::uint8_t, 16> bytes_{};
};

// An address with a prefix length: a network such as 10.0.0.0/24, or an interface's address in one.
struct Subnet {
  IpAddress address;
  std::uint8_t length = 0;

  static std::optional<Subnet> parse(std::string_view text);
  // As parse(), but bad text is an Error.
  static Subnet from(std::string_view text);
  static Subnet host(const IpAddress& address);
  static Subnet everything(Family family) { return {IpAddress(family), 0}; }

  Family family() const { return address.family(); }
  Subnet network() const { return {address.masked(length), length}; }
  // The address at an offset in the network, with the network's length.
  Subnet at(std::uint64_t offset) const { return {address.masked(length).plus(offset), length}; }
  // How many addresses it holds, up to 2^63.
  std::uint64_t size() const;

  bool contains(const IpAddress& other) const;
  bool contains(const Subnet& other) const { return other.length >= length && contains(other.address); }
  bool overlaps(const Subnet& other) const { return contains(other) || other.contains(*this); }

  std::string str() const;
  auto operator<=>(const Subnet&) const = default;
};

// The first address or subnet of a family, or null.
template <class Range>
const typename Range::value_type* first_of(const Range& items, Family family) {
  for (const auto& item : items) {
    if (item.family() == family) return &item;
  }
  return nullptr;
}

template <class Range>
auto of_family(const Range& items, Family family) {
  return filtered(items, [&](const auto& item) { return item.family() == family; });
}

bool any_contains(std::span<const Subnet> subnets, const IpAddress& address);

struct Mac {
  std::array<std::uint8_t, 6> bytes{};

  static std::optional<Mac> parse(std::string_view text);
  // 0a:58, then the IPv4 address or a hash of the IPv6 one.
  static Mac for_address(const IpAddress& address);

  bool is_unicast() const { return (bytes[0] & 1) == 0 && *this != Mac{}; }
  std::string str() const;
  auto operator<=>(const Mac&) const = default;
};

// Lets fmt print anything that has a str().
struct StrFormatter : fmt::formatter<fmt::string_view> {
  template <class T>
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(value.str(), context);
  }
};

}  // namespace ovenbird

template <>
struct fmt::formatter<ovenbird::IpAddress> : ovenbird::StrFormatter {};
template <>
struct fmt::formatter<ovenbird::Subnet> : ovenbird::StrFormatter {};
template <>
struct fmt::formatter<ovenbird::Mac> : ovenbird::StrFormatter {};
