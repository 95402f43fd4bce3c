#include "inspect/on_node/flow_text.hpp"

#include <cstdlib>

namespace ovenbird::inspect {
namespace {

std::uint64_t leading_number(std::string_view text) {
  return std::strtoull(std::string(text).c_str(), nullptr, 0);
}

// Of a range, the first.
std::optional<SocketAddress> read_nat_target(std::string_view text) {
  text = text.substr(0, text.find('-'));
  if (const auto with_port = SocketAddress::parse(text)) return with_port;
  const auto address = IpAddress::parse(text.starts_with('[') ? between(text, "[", "]") : text);
  return address ? std::optional(SocketAddress{*address}) : std::nullopt;
}

}  // namespace

std::string_view between(std::string_view text, std::string_view start, std::string_view ends) {
  const auto at = text.find(start);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find_first_of(ends));
}

Fields::Fields(std::string_view text) {
  for (const std::string_view field : split(text, ',')) {
    if (const auto sign = field.find('='); sign != std::string_view::npos)
      set(field.substr(0, sign), std::string(field.substr(sign + 1)));
  }
}

std::string Fields::text(std::string_view name) const {
  for (const auto& [each, value] : fields_) {
    if (each == name) return value;
  }
  return {};
}

std::uint64_t Fields::number(std::string_view name) const { return leading_number(text(name)); }

Fields& Fields::set(std::string_view name, std::string value) {
  std::erase_if(fields_, [&](const auto& field) { return field.first == name; });
  fields_.emplace_back(name, std::move(value));
  return *this;
}

Fields Fields::only(std::initializer_list<std::string_view> starts) const {
  Fields kept = *this;
  std::erase_if(kept.fields_, [&](const auto& field) {
    return std::ranges::none_of(starts,
                                [&](std::string_view start) { return field.first.starts_with(start); });
  });
  return kept;
}

std::string Fields::str() const {
  return join(fields_, ",", [](const auto& field) { return field.first + "=" + field.second; });
}

std::string header_fields(const Packet& packet) {
  const Family family = packet.family();
  std::string text =
      fmt::format("{0}{1},{2}_src={3},{2}_dst={4},nw_ttl=64", packet.protocol, by_family(family, "", "6"),
                  by_family(family, "nw", "ipv6"), packet.source.address, packet.destination.address);
  if (!packet.has_ports()) return text + by_family(family, ",icmp_type=8", ",icmpv6_type=128");
  text +=
      fmt::format(",{0}_src={1},{0}_dst={2}", packet.protocol, packet.source.port, packet.destination.port);
  return packet.protocol == "tcp" ? text + ",tcp_flags=syn" : text;
}

std::optional<FlowHit> read_flow_hit(std::string_view line) {
  const auto dot = line.find(". ");
  const auto table =
      dot == std::string_view::npos ? std::nullopt : parse_integer(line.substr(0, dot), 0, 255);
  if (!table) return std::nullopt;
  line.remove_prefix(dot + 2);
  std::string_view match = trim(line.substr(0, line.find("priority ")));
  if (match.ends_with(',')) match.remove_suffix(1);
  return FlowHit{static_cast<int>(*table), static_cast<int>(leading_number(between(line, "priority ", ","))),
                 leading_number(between(line, "cookie ", ",")), std::string(match)};
}

Tracking read_tracking(std::string_view action) {
  Tracking tracking{.new_source = read_nat_target(between(action, "nat(src=", ",)")),
                    .new_destination = read_nat_target(between(action, "nat(dst=", ",)"))};
  if (const auto table = parse_integer(between(action, "table=", ",)"), 0, 255)) tracking.table = *table;
  for (const std::string_view part : split(action, ',')) {
    if (part.contains("->ct_mark")) tracking.mark |= leading_number(between(part, "set_field:", "/-"));
  }
  return tracking;
}

}  // namespace ovenbird::inspect
