#include "host/openflow_messages.hpp"

namespace ovenbird::host {
namespace {

constexpr int kOxmMatch = 1;
constexpr int kApplyActions = 4;
constexpr int kReasonAction = 1;
constexpr int kMeterStatistics = 9;
constexpr int kFlowMonitor = 16;

std::string bytes_of(const IpAddress& address) { return {address.bytes().begin(), address.bytes().end()}; }

std::size_t padded(std::size_t length) { return (length + 7) / 8 * 8; }

std::string multipart_request(int type, const std::string& body) {
  return openflow_message(MessageType::multipart_request, big_endian(type) + big_endian(0, 6) + body);
}

// The entries of a multipart reply of that type, which have their length at that offset.
void visit_entries(std::string_view message, std::uint64_t type, std::size_t length_at,
                   FunctionRef<void(std::string_view)> visit) {
  constexpr std::size_t kEntriesAt = 16;
  if (type_of(message) != MessageType::multipart_reply || number_at(message, 8) != type) return;
  for (std::size_t at = kEntriesAt; at < message.size();) {
    const std::size_t length = number_at(message, at + length_at);
    if (length == 0) return;
    visit(message.substr(at, length));
    at += length;
  }
}

// Takes a match off the front, and returns its fields.
std::optional<std::string_view> take_match(std::string_view& bytes) {
  const std::size_t length = number_at(bytes, 2);
  if (length < 4 || padded(length) > bytes.size()) return std::nullopt;
  const std::string_view fields = bytes.substr(4, length - 4);
  bytes.remove_prefix(padded(length));
  return fields;
}

}  // namespace

std::string openflow_message(MessageType type, const std::string& body) {
  return "\x05" + big_endian(static_cast<int>(type), 1) + big_endian(8 + body.size()) + big_endian(0, 4) +
         body;
}

std::string property(int type, const std::string& content) {
  std::string bytes = big_endian(type) + big_endian(4 + content.size()) + content;
  bytes.resize(padded(bytes.size()));
  return bytes;
}

std::string oxm(Field field, const std::string& value, const std::string& mask) {
  return big_endian(static_cast<std::uint32_t>(field) << 1 | (mask.empty() ? 0 : 1), 3) +
         big_endian(value.size() + mask.size(), 1) + value + mask;
}

std::string oxm_bits(Field field, std::uint32_t bits) {
  return oxm(field, big_endian(bits, 4), big_endian(bits, 4));
}

std::string oxm_eth_type(Family family) {
  return oxm(Field::eth_type, big_endian(by_family(family, 0x0800, 0x86dd)));
}

std::string oxm_source(const IpAddress& address) {
  return oxm(by_family(address.family(), Field::ipv4_src, Field::ipv6_src), bytes_of(address));
}

std::string oxm_destination(const IpAddress& address) {
  return oxm(by_family(address.family(), Field::ipv4_dst, Field::ipv6_dst), bytes_of(address));
}

std::string_view find_field(std::string_view fields, Field field) {
  for (std::size_t at = 0; at + 4 <= fields.size(); at += 4 + number_at(fields, at + 3, 1)) {
    const std::uint64_t head = number_at(fields, at, 3);
    const bool has_mask = head % 2 == 1;
    if (head / 2 == static_cast<std::uint32_t>(field))
      return fields.substr(at + 4, number_at(fields, at + 3, 1) / (has_mask ? 2 : 1));
  }
  return {};
}

// Unlike a property's, its length counts the padding.
std::string action(int type, std::string content) {
  content.resize(padded(4 + content.size()) - 4);
  return property(type, content);
}

std::string nicira_action(int subtype, const std::string& content) {
  return action(0xffff, big_endian(kNicira, 4) + big_endian(subtype) + content);
}

std::string controller_action(int controller_id, std::uint32_t meter) {
  constexpr int kController2 = 37;
  enum Property { kControllerId = 1, kMeterId = 5 };
  return nicira_action(kController2, big_endian(0, 6) + property(kControllerId, big_endian(controller_id)) +
                                         (meter != 0 ? property(kMeterId, big_endian(meter, 4)) : ""));
}

std::string subscribe_to_packets(int controller_id) {
  constexpr int kSetControllerId = 20;
  constexpr int kPacketInMask = 1;
  return openflow_message(
             MessageType::experimenter,
             big_endian(kNicira, 4) + big_endian(kSetControllerId, 4) + big_endian(controller_id, 8)) +
         openflow_message(MessageType::set_async, property(kPacketInMask, big_endian(1 << kReasonAction, 4)));
}

std::string FlowMod::message() const {
  const std::string none = big_endian(kOpenFlowNone, 4);
  return openflow_message(MessageType::flow_mod,
                          big_endian(cookie, 8) + big_endian(command == Command::add ? 0 : UINT64_MAX, 8) +
                              big_endian(table, 1) + big_endian(static_cast<int>(command), 1) +
                              big_endian(idle_seconds) + big_endian(hard_seconds) + big_endian(priority) +
                              none + none + none + big_endian(0, 4) + property(kOxmMatch, match) +
                              (actions.empty() ? "" : property(kApplyActions, big_endian(0, 4) + actions)));
}

std::string FlowMonitor::request() const {
  const std::string any = big_endian(kOpenFlowNone, 4);
  return multipart_request(kFlowMonitor, big_endian(id, 4) + any + any + big_endian(flags) +
                                             big_endian(table << 8) +
                                             property(kOxmMatch, std::string(match)));
}

void visit_flow_updates(std::string_view message, FunctionRef<void(const FlowUpdate&)> visit) {
  enum Event { kRemovedEvent = 2, kModifiedEvent = 3 };
  constexpr std::size_t kMatchAt = 24;
  visit_entries(message, kFlowMonitor, 0, [&](std::string_view entry) {
    const std::uint64_t event = number_at(entry, 2);
    if (event > kModifiedEvent || entry.size() < kMatchAt) return;
    std::string_view rest = entry.substr(kMatchAt);
    const auto match = take_match(rest);
    const bool has_only_actions =
        rest.size() >= 8 && number_at(rest, 0) == kApplyActions && number_at(rest, 2) == rest.size();
    if (!match || (!rest.empty() && !has_only_actions)) return;
    visit({.is_removed = event == kRemovedEvent,
           .table = static_cast<int>(number_at(entry, 4, 1)),
           .priority = static_cast<int>(number_at(entry, 10)),
           .cookie = number_at(entry, 16, 8),
           .match = *match,
           .actions = rest.substr(rest.empty() ? 0 : 8)});
  });
}

std::optional<PacketIn> PacketIn::parse(std::string_view message) {
  constexpr std::size_t kMatchAt = 24;
  if (type_of(message) != MessageType::packet_in || message.size() < kMatchAt) return std::nullopt;
  std::string_view rest = message.substr(kMatchAt);
  const auto fields = take_match(rest);
  if (!fields || rest.size() < 2) return std::nullopt;
  return PacketIn{number_at(message, 16, 8), *fields, rest.substr(2)};
}

std::string set_meter(std::uint32_t id, std::uint32_t rate, std::uint32_t burst) {
  enum Command { kAdd = 0, kDelete = 2 };
  constexpr int kPacketsWithBurstAndCounts = 2 | 4 | 8;
  constexpr int kDropBand = 1;
  return openflow_message(MessageType::meter_mod, big_endian(kDelete) + big_endian(0) + big_endian(id, 4)) +
         openflow_message(
             MessageType::meter_mod,
             big_endian(kAdd) + big_endian(kPacketsWithBurstAndCounts) + big_endian(id, 4) +
                 property(kDropBand, big_endian(rate, 4) + big_endian(burst, 4) + big_endian(0, 4)));
}

std::string MeterCounts::request() {
  return multipart_request(kMeterStatistics, big_endian(kOpenFlowNone, 4) + big_endian(0, 4));
}

std::vector<MeterCounts> MeterCounts::parse(std::string_view message) {
  std::vector<MeterCounts> meters;
  visit_entries(message, kMeterStatistics, 4, [&](std::string_view entry) {
    meters.push_back({static_cast<std::uint32_t>(number_at(entry, 0, 4)), number_at(entry, 16, 8),
                      number_at(entry, 40, 8)});
  });
  return meters;
}

}  // namespace ovenbird::host
