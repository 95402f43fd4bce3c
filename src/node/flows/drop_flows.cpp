#include "node/flows/drop_flows.hpp"

#include "network/topology/zone_rows.hpp"

namespace ovenbird::node {
namespace {

using host::big_endian;
using host::Field;
using host::number_at;

// OVN's tables, by the stages' names in ovn-northd(8). A switch's stage and a router's share each.
enum OvnTable {
  kLsInApplyPortSec = 9,
  kLrInDnat = 17,
  kLsInAclAction = 18,
  kLsInLb = 21,
  kLrInIpRouting = 23,
  kLrInPolicy = 25,
  kLsInAclAfterLbAction = 28,
  kLrInArpRequest = 33,
  kLsOutAclAction = 53,
};
constexpr std::uint32_t kPortSecurityFailed = 1 << 15;  // In reg0.
constexpr std::uint32_t kHasAclLabel = 1 << 13;         // In reg0.
constexpr std::uint32_t kVerdictDrop = 1 << 17;         // In reg8.
// Above this, a router discards only what is for its link.
constexpr int kHighestRoutePriority = 10'000;
constexpr int kArpRequestPriority = 100;

enum NiciraAction { kLoad = 7, kResubmit = 14, kLoad2 = 33, kController2 = 37, kClone = 42 };
constexpr int kSetField = 25;

constexpr std::uint64_t kSharedCookie = 0x0b1bd20900000000;
constexpr std::uint64_t kThrottleCookie = kSharedCookie + 1;
constexpr int kDropControllerId = 0xd209;

// ovn-controller numbers its meters from 1. The slow ones follow the shared one.
constexpr std::uint32_t kSharedMeter = 60'000;
constexpr std::uint32_t kSlowMeters = 32;
constexpr std::uint32_t kSharedRate = 500;
constexpr std::uint32_t kSlowRate = 20;
constexpr std::uint32_t kSlowBurst = 200;

// The subtype of Open vSwitch's own action at the front, or 0 for another.
std::uint64_t nicira_subtype(std::string_view actions) {
  return number_at(actions, 0) == 0xffff ? number_at(actions, 8) : 0;
}

struct Ending {
  bool is_end = true;
  bool asks_controller = false;
};

Ending ending_of(std::string_view actions) {
  Ending ending;
  for (std::size_t length = 0; !actions.empty(); actions.remove_prefix(length)) {
    length = number_at(actions, 2);
    if (length == 0 || length > actions.size()) return {false};
    const std::uint64_t subtype = nicira_subtype(actions);
    ending.asks_controller |= subtype == kController2;
    ending.is_end &= number_at(actions, 0) == kSetField || subtype == kLoad || subtype == kLoad2 ||
                     subtype == kController2;
  }
  return ending;
}

std::optional<DropPoint> point_of(const host::FlowUpdate& flow) {
  const Ending ending = ending_of(flow.actions);
  if (flow.table == kLrInArpRequest) {
    const bool asks = ending.asks_controller && flow.priority == kArpRequestPriority;
    return asks ? std::optional(DropPoint::neighbour) : std::nullopt;
  }
  if (!ending.is_end) return std::nullopt;
  if (flow.table == kLrInDnat || flow.table == kLsInLb)
    return ending.asks_controller ? DropPoint::refusing_balancer : DropPoint::silent_balancer;
  if (ending.asks_controller) return std::nullopt;
  if (flow.table == kLsInApplyPortSec) return DropPoint::port_security;
  if (flow.table == kLrInIpRouting)
    return flow.priority < kHighestRoutePriority ? std::optional(DropPoint::routing) : std::nullopt;
  if (flow.table != kLrInPolicy) return DropPoint::acl;
  if (flow.priority == network::kReportPriority) return std::nullopt;
  return flow.priority == network::kEgressPriority ? DropPoint::egress_ip : DropPoint::routing;
}

std::string copy_flow(host::FlowMod flow, std::uint32_t meter) {
  flow.table = kDropTable;
  flow.actions = host::controller_action(kDropControllerId, meter);
  return flow.message();
}

std::string at_point(DropPoint point) {
  return host::oxm(Field::reg11, big_endian(static_cast<int>(point), 4));
}

}  // namespace

std::optional<DropCopy> DropCopy::parse(std::string_view message) {
  const auto in = host::PacketIn::parse(message);
  if (!in || (in->cookie != kSharedCookie && in->cookie != kThrottleCookie)) return std::nullopt;
  const auto number = [&](Field field) {
    const std::string_view value = host::find_field(in->fields, field);
    return static_cast<std::uint32_t>(number_at(value, 0, value.size()));
  };
  const auto seen = host::Conversation::parse(in->frame);
  const std::uint32_t point = number(Field::reg11);
  if (!seen || point == 0 || point > static_cast<std::uint32_t>(DropPoint::neighbour)) return std::nullopt;
  DroppedPacket packet{static_cast<DropPoint>(point), *seen, seen->destination};
  packet.network_id = network::Network::id_for_key(number(Field::metadata));
  if (packet.point == DropPoint::port_security) packet.in_port = number(Field::in_port);
  if (packet.point == DropPoint::acl) {
    packet.label = (number(Field::reg0) & kHasAclLabel) != 0 ? number(Field::reg3) : 0;
    packet.is_invalid = (number(Field::ct_state) & host::kInvalid) != 0;
    packet.is_reply = (number(Field::ct_state) & host::kReply) != 0;
    const std::string_view first =
        host::find_field(in->fields, by_family(seen->source.family(), Field::ct_nw_dst, Field::ct_ipv6_dst));
    const auto address =
        IpAddress::from_bytes({reinterpret_cast<const std::uint8_t*>(first.data()), first.size()});
    if (address && !packet.is_reply)
      packet.sent_to = {*address, static_cast<std::uint16_t>(number(Field::ct_tp_dst))};
  }
  return DropCopy{packet, in->cookie == kThrottleCookie};
}

std::string subscribe_to_drops() {
  using Monitor = host::FlowMonitor;
  std::string messages = host::subscribe_to_packets(kDropControllerId) +
                         Monitor{.flags = Monitor::kRemoved, .table = kDropTable, .id = kDropTable}.request();
  const auto watch = [&](std::initializer_list<OvnTable> tables, const std::string& match) {
    constexpr int kFlags = Monitor::kInitial | Monitor::kAdded | Monitor::kModified | Monitor::kWithActions;
    for (const OvnTable table : tables) messages += Monitor{kFlags, table, match, table}.request();
  };
  watch({kLsInApplyPortSec}, host::oxm_bits(Field::reg0, kPortSecurityFailed));
  watch({kLsInAclAction, kLsInAclAfterLbAction, kLsOutAclAction}, host::oxm_bits(Field::reg8, kVerdictDrop));
  watch({kLrInIpRouting, kLrInPolicy}, {});
  watch({kLrInArpRequest}, host::oxm(Field::eth_dst, big_endian(0, 6)));
  watch({kLrInDnat, kLsInLb}, host::oxm_bits(Field::ct_state, host::kNew | host::kTracked));
  return messages;
}

// The cookie is a condition, so a flow that OVN has replaced meanwhile is left alone.
std::string amend(const host::FlowUpdate& flow) {
  if (flow.is_removed || flow.table == kDropTable || nicira_subtype(flow.actions) == kClone) return {};
  const std::optional<DropPoint> point = point_of(flow);
  if (!point) return {};
  constexpr int kSamePort = 0xfff8;
  const std::string look = host::action(kSetField, at_point(*point)) +
                           host::nicira_action(kResubmit, big_endian(kSamePort) + big_endian(kDropTable, 1));
  return host::FlowMod{.command = host::FlowMod::Command::modify_strict,
                       .table = flow.table,
                       .priority = flow.priority,
                       .cookie = flow.cookie,
                       .match = std::string(flow.match),
                       .actions = host::nicira_action(kClone, big_endian(0, 6) + look).append(flow.actions)}
      .message();
}

bool is_table_emptied(const host::FlowUpdate& flow) {
  return flow.is_removed && flow.cookie == kSharedCookie;
}

std::string reset_drop_meters() {
  std::string messages =
      host::FlowMod{.command = host::FlowMod::Command::remove, .table = kDropTable, .cookie = kThrottleCookie}
          .message() +
      host::set_meter(kSharedMeter, kSharedRate, kSharedRate);
  for (std::uint32_t at = 1; at <= kSlowMeters; ++at)
    messages += host::set_meter(kSharedMeter + at, kSlowRate, kSlowBurst);
  return messages;
}

std::string add_drop_flows() {
  std::string messages;
  for (const Family family : kFamilies)
    messages += copy_flow({.priority = 1, .cookie = kSharedCookie, .match = host::oxm_eth_type(family)},
                          kSharedMeter);
  return messages;
}

std::optional<host::MeterCounts> sum_drop_meters(const std::vector<host::MeterCounts>& meters) {
  if (!contains(meters, kSharedMeter, &host::MeterCounts::id)) return std::nullopt;
  host::MeterCounts sum;
  for (const host::MeterCounts& meter : meters) {
    if (meter.id < kSharedMeter || meter.id > kSharedMeter + kSlowMeters) continue;
    sum.offered += meter.offered;
    sum.dropped += meter.dropped;
  }
  return sum;
}

// The time limit bounds the number of these flows, since it takes many copies to get one.
std::string throttle(const Flood& flood, std::uint32_t turn) {
  std::string match = host::oxm_eth_type(flood.address.family());
  if (flood.by == Flood::By::port) {
    match += host::oxm(Field::in_port, big_endian(flood.in_port, 4)) + at_point(DropPoint::port_security);
  } else {
    match += flood.by == Flood::By::source ? host::oxm_source(flood.address)
                                           : host::oxm_destination(flood.address);
  }
  return copy_flow({.priority = 10 - static_cast<int>(flood.by),
                    .cookie = kThrottleCookie,
                    .idle_seconds = 10,
                    .hard_seconds = 120,
                    .match = std::move(match)},
                   kSharedMeter + 1 + turn % kSlowMeters);
}

}  // namespace ovenbird::node
