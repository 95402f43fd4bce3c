#pragma once

#include <string>
#include <string_view>

#include "network/model/ranges.hpp"

// Pieces of OVN's match expressions. See ovn-sb(5).
namespace ovenbird::network {

// "ip4" or "ip6".
constexpr const char* ovn_ip(Family family) { return by_family(family, "ip4", "ip6"); }

// No match lists more addresses, or more ports. ovn-controller's time grows with the square of a list.
inline constexpr std::size_t kMaxListLength = 1000;

template <class T>
std::vector<std::span<const T>> in_lists(const std::vector<T>& items) {
  std::vector<std::span<const T>> lists;
  for (std::size_t at = 0; at < items.size(); at += kMaxListLength)
    lists.push_back(std::span(items).subspan(at, std::min(kMaxListLength, items.size() - at)));
  return lists;
}

// A name for an address set or a port group, which may have only letters, digits and "_".
std::string set_name(std::string_view kind, std::string_view key);

// The packet goes to one of the ports. There must be some. OVN multiplies ranges out with the rest of a
// match, but not a set of masks.
std::string ports_match(Protocol protocol, std::span<const MaskedPort> ports);

}  // namespace ovenbird::network
