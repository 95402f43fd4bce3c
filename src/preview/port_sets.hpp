#pragma once

#include <map>
#include <unordered_map>

#include "network/model/ranges.hpp"

namespace ovenbird::preview {

// Protocols without ports, such as ICMP, are the range from 0 to 0 of this one.
inline constexpr Protocol kNoPorts{0};

// Sets of ports by number, since millions of pairs have only a few different ones.
class PortSets {
 public:
  using Id = std::uint32_t;
  static constexpr Id kNone = 0;
  static constexpr Id kAll = 1;

  PortSets();

  Id of(std::vector<network::PortRange> ranges);
  // Merged.
  const std::vector<network::PortRange>& ranges(Id set) const { return *sets_[set]; }
  bool has(Id set, Protocol protocol, std::uint16_t port) const;

  Id both(Id one, Id other) { return one == kAll ? other : without(one, without(one, other)); }
  Id either(Id one, Id other) {
    return one == kNone ? other : without(kAll, without(without(kAll, one), other));
  }
  Id without(Id one, Id other) {
    if (one == other || one == kNone || other == kAll) return kNone;
    return other == kNone ? one : subtract(one, other);
  }

 private:
  Id subtract(Id one, Id other);

  std::map<std::vector<network::PortRange>, Id> ids_;
  std::vector<const std::vector<network::PortRange>*> sets_;
  std::unordered_map<std::uint64_t, Id> differences_;
};

// Such as tcp/80, udp/1-52 or icmp.
std::string range_text(const network::PortRange& range);

}  // namespace ovenbird::preview
