#include "network/matches.hpp"

#include "base/containers.hpp"
#include "ovsdb/datum.hpp"

namespace ovenbird::network {
namespace {

void add_uncovered(const Subnet& range, const std::vector<Subnet>& holes, std::vector<Subnet>& parts) {
  std::vector<Subnet> inside;
  for (const Subnet& hole : holes) {
    if (hole.contains(range)) return;
    if (range.contains(hole)) inside.push_back(hole);
  }
  if (inside.empty()) {
    parts.push_back(range);
    return;
  }
  const auto length = static_cast<std::uint8_t>(range.length + 1);
  for (const int half : {0, 1})
    add_uncovered({range.address.plus(half, address_bits(range.family()) - length), length}, inside, parts);
}

}  // namespace

std::string set_name(std::string_view kind, std::string_view key) {
  std::string digits = ovsdb::Uuid::derive(key).str();
  // Without the owner mark, which is the same in all.
  digits.erase(13, 11).erase(8, 1);
  return fmt::format("{}_{}", kind, digits);
}

std::string ports_match(const std::vector<PortRange>& ranges) {
  const std::string any = join(ranges, " || ", [](const PortRange& range) {
    const char* protocol = protocol_name(range.protocol);
    if (range == PortRange{range.protocol}) return std::string(protocol);
    if (range.first == range.last) return fmt::format("{}.dst == {}", protocol, range.first);
    return fmt::format("({} <= {}.dst <= {})", range.first, protocol, range.last);
  });
  return ranges.size() > 1 ? "(" + any + ")" : any;
}

std::vector<Subnet> subtract(const Subnet& range, const std::vector<Subnet>& holes) {
  std::vector<Subnet> parts;
  add_uncovered(range, holes, parts);
  return parts;
}

std::vector<Subnet> outermost(const std::vector<Subnet>& ranges, Family family) {
  std::vector<Subnet> kept;
  for (const Subnet& range : ranges) {
    const auto is_wider = [&](const Subnet& other) { return other != range && other.contains(range); };
    if (range.family() == family && std::ranges::none_of(ranges, is_wider)) kept.push_back(range);
  }
  sort_unique(kept);
  return kept;
}

}  // namespace ovenbird::network
