#include "network/model/ranges.hpp"

#include <algorithm>
#include <bit>

namespace ovenbird::network {
namespace {

// The holes are merged, and all overlap the range.
void add_uncovered(const Subnet& range, std::span<const Subnet> holes, std::size_t most,
                   std::vector<Subnet>& parts) {
  if (parts.size() >= most) return;
  if (holes.empty()) return parts.push_back(range);
  if (holes.front().length <= range.length) return;
  const auto length = static_cast<std::uint8_t>(range.length + 1);
  const IpAddress middle = range.address.plus(1, address_bits(range.family()) - length);
  const auto upper = std::ranges::lower_bound(holes, middle, {}, &Subnet::address);
  add_uncovered({range.address, length}, {holes.begin(), upper}, most, parts);
  add_uncovered({middle, length}, {upper, holes.end()}, most, parts);
}

Subnet doubled(const Subnet& network) {
  return Subnet{network.address, static_cast<std::uint8_t>(network.length - 1)}.network();
}

}  // namespace

std::vector<PortRange> merged(std::vector<PortRange> ranges) {
  std::ranges::sort(ranges);
  std::vector<PortRange> kept;
  for (const PortRange& range : ranges) {
    if (!kept.empty() && kept.back().protocol == range.protocol && range.first <= kept.back().last + 1) {
      kept.back().last = std::max(kept.back().last, range.last);
    } else {
      kept.push_back(range);
    }
  }
  return kept;
}

std::vector<Subnet> merged(std::vector<Subnet> networks) {
  for (Subnet& network : networks) network = network.network();
  std::ranges::sort(networks);
  std::vector<Subnet> kept;
  for (Subnet network : networks) {
    if (!kept.empty() && kept.back().contains(network)) continue;
    while (!kept.empty() && network.length > 0 && kept.back().length == network.length &&
           doubled(kept.back()) == doubled(network)) {
      network = doubled(network);
      kept.pop_back();
    }
    kept.push_back(network);
  }
  return kept;
}

std::vector<MaskedPort> masked_ports(std::span<const PortRange> ranges, Protocol protocol) {
  std::vector<MaskedPort> ports;
  for (const PortRange& range : ranges) {
    if (range.protocol != protocol) continue;
    for (std::uint32_t at = range.first; at <= range.last;) {
      const std::uint32_t size =
          std::min(std::uint32_t{1} << std::countr_zero(at | 0x10000U), std::bit_floor(range.last - at + 1));
      ports.push_back({static_cast<std::uint16_t>(at), static_cast<std::uint16_t>(~(size - 1))});
      at += size;
    }
  }
  return ports;
}

std::vector<Subnet> subtract(const Subnet& range, std::vector<Subnet> holes, std::size_t most) {
  std::erase_if(holes, [&](const Subnet& hole) { return !hole.overlaps(range); });
  std::vector<Subnet> parts;
  add_uncovered(range, merged(std::move(holes)), most, parts);
  return parts;
}

bool covers(std::span<const Subnet> networks, const IpAddress& address) {
  const auto next = std::ranges::upper_bound(networks, address, {}, &Subnet::address);
  return next != networks.begin() && std::prev(next)->contains(address);
}

}  // namespace ovenbird::network
