#pragma once

#include "host/openflow_messages.hpp"

// The OpenFlow messages with which the agent gets a copy of what br-int drops. Each flow of OVN's at which a
// packet ends is amended to look into a table of the agent's, whose flows send it on through a meter.
namespace ovenbird::node {

inline constexpr int kDropTable = 250;

// Where in OVN's pipeline a packet has ended.
enum class DropPoint : std::uint8_t {
  port_security = 1,
  acl,
  // A load balancer without backends refuses a connection or, under the traffic policy Local, drops it.
  refusing_balancer,
  silent_balancer,
  routing,
  egress_ip,
  // The packet waits for an address to be resolved, and so is only lost if nobody has that.
  neighbour,
};

struct DroppedPacket {
  DropPoint point = DropPoint::acl;
  host::Conversation seen;
  // Before load balancing.
  SocketAddress sent_to;
  // Of the ACL, if it has one.
  std::uint32_t label = 0;
  // Only for port security, where the source address may be anyone's.
  std::uint32_t in_port = 0;
  // Of a secondary network, or 0.
  int network_id = 0;
  bool is_invalid = false;
  bool is_reply = false;

  auto operator<=>(const DroppedPacket&) const = default;
};

struct DropCopy {
  DroppedPacket packet;
  // Its flow is that of a flood, and so it has not used the meter that all others share.
  bool is_throttled = false;

  // Nothing for another message.
  static std::optional<DropCopy> parse(std::string_view message);
};

// The first messages of a connection. It asks for the copies, for the flows to amend, and to hear when the
// table has been emptied.
std::string subscribe_to_drops();

// The message that amends the flow, or nothing.
std::string amend(const host::FlowUpdate& flow);
bool is_table_emptied(const host::FlowUpdate& flow);

// A flow whose meter is missing would pass everything, so these come first.
std::string reset_drop_meters();
std::string add_drop_flows();
// Of all the meters together. Nothing if they are gone.
std::optional<host::MeterCounts> sum_drop_meters(const std::vector<host::MeterCounts>& meters);

// Where a flood comes from, or else where it goes.
struct Flood {
  enum class By : std::uint8_t { port, source, destination };

  By by = By::source;
  IpAddress address;
  std::uint32_t in_port = 0;

  auto operator<=>(const Flood&) const = default;
};

// Takes the flood off the shared meter for as long as it lasts. `turn` picks one of the slow meters.
std::string throttle(const Flood& flood, std::uint32_t turn);

}  // namespace ovenbird::node
