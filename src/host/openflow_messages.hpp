#pragma once

#include "base/function_ref.hpp"
#include "host/frames.hpp"

// OpenFlow 1.4 messages as bytes. See its specification, ovs-fields(7) and Open vSwitch's ofp-actions.c.
namespace ovenbird::host {

enum class MessageType : std::uint8_t {
  error = 1,
  echo_request = 2,
  echo_reply = 3,
  experimenter = 4,
  packet_in = 10,
  packet_out = 13,
  flow_mod = 14,
  multipart_request = 18,
  multipart_reply = 19,
  barrier_request = 20,
  barrier_reply = 21,
  set_async = 28,
  meter_mod = 29,
};

inline constexpr std::uint32_t kNicira = 0x2320;
// No buffer, port or group.
inline constexpr std::uint32_t kOpenFlowNone = 0xffffffff;

std::string openflow_message(MessageType type, const std::string& body);
inline MessageType type_of(std::string_view message) { return MessageType(number_at(message, 1, 1)); }
// A property or a match: its type, its length, and padding to eight bytes.
std::string property(int type, const std::string& content);

// A field's class and number, as they stand in the top 23 bits of its header.
enum class Field : std::uint32_t {
  in_port = 0x8000 << 7,
  metadata = in_port + 2,
  eth_dst = in_port + 3,
  eth_type = in_port + 5,
  ip_proto = in_port + 10,
  ipv4_src = in_port + 11,
  ipv4_dst = in_port + 12,
  tcp_src = in_port + 13,
  udp_src = in_port + 15,
  ipv6_src = in_port + 26,
  ipv6_dst = in_port + 27,
  reg0 = 1 << 7,
  reg3 = reg0 + 3,
  reg8 = reg0 + 8,
  reg11 = reg0 + 11,
  ct_state = reg0 + 105,
  ct_nw_dst = reg0 + 121,
  ct_ipv6_dst = reg0 + 123,
  ct_tp_dst = reg0 + 125,
};

enum ConnectionState : std::uint32_t { kNew = 0x1, kReply = 0x8, kInvalid = 0x10, kTracked = 0x20 };

std::string oxm(Field field, const std::string& value, const std::string& mask = {});
// Matches where those bits of a 32-bit field are set.
std::string oxm_bits(Field field, std::uint32_t bits);
std::string oxm_eth_type(Family family);
std::string oxm_source(const IpAddress& address);
std::string oxm_destination(const IpAddress& address);
// Its value, without the mask. Empty if the fields do not have it.
std::string_view find_field(std::string_view fields, Field field);

std::string action(int type, std::string content);
// An action of Open vSwitch's own.
std::string nicira_action(int subtype, const std::string& content);
// Sends the packet to the connections that have subscribed under that id.
std::string controller_action(int controller_id, std::uint32_t meter = 0);
std::string subscribe_to_packets(int controller_id);

struct FlowMod {
  enum class Command { add = 0, modify_strict = 2, remove = 3 };

  Command command = Command::add;
  int table = 0;
  int priority = 0;
  std::uint64_t cookie = 0;  // To modify or remove, a condition.
  int idle_seconds = 0;
  int hard_seconds = 0;
  std::string match;  // OXM fields.
  std::string actions;

  std::string message() const;
};

// Which changes to flows a connection is told of.
struct FlowMonitor {
  enum Flag { kInitial = 1, kAdded = 2, kRemoved = 4, kModified = 8, kWithActions = 16 };
  int flags = kAdded | kRemoved | kModified;
  std::size_t table = 0xff;  // All.
  std::string_view match;    // OXM fields.
  int id = 1;                // Unique on its connection.

  std::string request() const;
  static bool is_update(std::string_view message) { return type_of(message) == MessageType::multipart_reply; }
};

// What a monitor says of one flow. It points into the message.
struct FlowUpdate {
  bool is_removed = false;
  int table = 0;
  int priority = 0;
  std::uint64_t cookie = 0;
  std::string_view match;
  std::string_view actions;
};
// Leaves out flows with any instruction other than a list of actions.
void visit_flow_updates(std::string_view message, FunctionRef<void(const FlowUpdate&)> visit);

// It points into the message.
struct PacketIn {
  std::uint64_t cookie = 0;
  std::string_view fields;
  std::string_view frame;

  // Nothing for another message.
  static std::optional<PacketIn> parse(std::string_view message);
};

// Replaces the meter with one that drops what is above that many packets a second.
std::string set_meter(std::uint32_t id, std::uint32_t rate, std::uint32_t burst);

struct MeterCounts {
  std::uint32_t id = 0;
  std::uint64_t offered = 0;
  std::uint64_t dropped = 0;

  static std::string request();
  // Nothing for another message.
  static std::vector<MeterCounts> parse(std::string_view message);
};

}  // namespace ovenbird::host
