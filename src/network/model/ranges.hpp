#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/ip.hpp"
#include "base/transport.hpp"

// Sets of addresses and of ports, in the forms that flows can match.
namespace ovenbird::network {

struct PortRange {
  Protocol protocol = Protocol::tcp;
  std::uint16_t first = 0;
  std::uint16_t last = 65535;

  auto operator<=>(const PortRange&) const = default;
};

// The ports that equal `value` in the bits of `mask`.
struct MaskedPort {
  std::uint16_t value = 0;
  std::uint16_t mask = 0xffff;
};

// The fewest that cover the same. Sorted.
std::vector<PortRange> merged(std::vector<PortRange> ranges);
std::vector<Subnet> merged(std::vector<Subnet> networks);

// The fewest that cover the ranges of that protocol, which have been merged.
std::vector<MaskedPort> masked_ports(std::span<const PortRange> ranges, Protocol protocol);

// The fewest subnets that cover the range but for the holes. OVN's own != multiplies out with each hole.
// It stops at `most` of them.
std::vector<Subnet> subtract(const Subnet& range, std::vector<Subnet> holes, std::size_t most = SIZE_MAX);

// Whether one of the networks, which have been merged, has the address.
bool covers(std::span<const Subnet> networks, const IpAddress& address);

}  // namespace ovenbird::network
