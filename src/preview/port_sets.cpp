#include "preview/port_sets.hpp"

namespace ovenbird::preview {

using network::PortRange;

PortSets::PortSets() {
  of({});
  of({{kNoPorts, 0, 0}, {Protocol::tcp, 1}, {Protocol::udp, 1}, {Protocol::sctp, 1}});
}

PortSets::Id PortSets::of(std::vector<PortRange> ranges) {
  const auto [at, is_new] = ids_.emplace(network::merged(std::move(ranges)), sets_.size());
  if (is_new) sets_.push_back(&at->first);
  return at->second;
}

bool PortSets::has(Id set, Protocol protocol, std::uint16_t port) const {
  return std::ranges::any_of(ranges(set), [&](const PortRange& range) {
    return range.protocol == protocol && range.first <= port && port <= range.last;
  });
}

PortSets::Id PortSets::subtract(Id one, Id other) {
  const std::uint64_t key = std::uint64_t{one} << 32 | other;
  if (const Id* known = lookup(differences_, key)) return *known;
  std::vector<PortRange> left;
  const std::vector<PortRange>& holes = ranges(other);
  auto hole = holes.begin();
  for (const PortRange& range : ranges(one)) {
    int next = range.first;
    for (; hole != holes.end() &&
           std::pair(hole->protocol, hole->first) <= std::pair(range.protocol, range.last);
         ++hole) {
      if (hole->protocol != range.protocol || hole->last < next) continue;
      if (hole->first > next)
        left.push_back(
            {range.protocol, static_cast<std::uint16_t>(next), static_cast<std::uint16_t>(hole->first - 1)});
      next = hole->last + 1;
      if (next > range.last) break;  // It may reach into the next range.
    }
    if (next <= range.last) left.push_back({range.protocol, static_cast<std::uint16_t>(next), range.last});
  }
  const Id result = of(std::move(left));
  return differences_[key] = result;
}

std::string range_text(const PortRange& range) {
  if (range.protocol == kNoPorts) return "icmp";
  const std::string first = fmt::format("{}/{}", protocol_name(range.protocol), range.first);
  return range.first == range.last ? first : fmt::format("{}-{}", first, range.last);
}

}  // namespace ovenbird::preview
