#include "node/dns/tap_flows.hpp"

#include "host/dns_message.hpp"
#include "host/openflow.hpp"

namespace ovenbird::node {
namespace {

using host::big_endian;
using host::number_at;
using host::openflow_message;

// See the OpenFlow 1.4 specification, and ovs-fields(7).
constexpr int kExperimenter = 4;
constexpr int kPacketIn = 10;
constexpr int kPacketOut = 13;
constexpr int kFlowMod = 14;
constexpr int kSetAsync = 28;
constexpr std::uint32_t kNicira = 0x2320;
constexpr std::uint32_t kNone = 0xffffffff;
constexpr int kReasonAction = 1;

// OVN's last table, which sends a packet out of its port. ACLs and NAT are done by then.
constexpr int kOutputTable = 65;
constexpr int kTapPriority = 1000;
// The upper half of a cookie. The lower is the pod's port.
constexpr std::uint32_t kTapCookie = 0x0b1bd053;
// Any number that ovn-controller does not use.
constexpr int kControllerId = 0xd53;

std::string oxm(int type_class, int field, const std::string& value, const std::string& mask = {}) {
  return big_endian(type_class) + big_endian(field << 1 | (mask.empty() ? 0 : 1), 1) +
         big_endian(value.size() + mask.size(), 1) + value + mask;
}

// Only replies count, so nobody else can pass for the server. The MAC address leaves out the routers on the
// way.
std::string tap_match(const Tap& tap, Protocol protocol) {
  constexpr int kBasic = 0x8000;
  constexpr int kNxm1 = 1;
  const Family family = tap.pod.family();
  const auto bytes = [](const IpAddress& address) {
    return std::string(address.bytes().begin(), address.bytes().end());
  };
  const std::string tracked_reply = big_endian(0x28, 4);
  return oxm(kBasic, 3, std::string(tap.mac.bytes.begin(), tap.mac.bytes.end())) +       // eth_dst
         oxm(kBasic, 5, big_endian(by_family(family, 0x0800, 0x86dd))) +                 // eth_type
         oxm(kBasic, 10, big_endian(static_cast<int>(protocol), 1)) +                    // ip_proto
         oxm(kBasic, by_family(family, 11, 26), bytes(tap.server)) +                     // ip_src
         oxm(kBasic, by_family(family, 12, 27), bytes(tap.pod)) +                        // ip_dst
         oxm(kBasic, protocol == Protocol::tcp ? 13 : 15, big_endian(host::kDnsPort)) +  // tp_src
         oxm(kNxm1, 105, tracked_reply, tracked_reply);                                  // ct_state
}

}  // namespace

std::string subscribe_to_taps() {
  constexpr int kSetControllerId = 20;
  constexpr int kPacketInMask = 1;
  return openflow_message(kExperimenter, big_endian(kNicira, 4) + big_endian(kSetControllerId, 4) +
                                             big_endian(kControllerId, 8)) +
         openflow_message(kSetAsync, host::property(kPacketInMask, big_endian(1 << kReasonAction, 4))) +
         host::FlowMonitor{.changes = host::FlowMonitor::kRemoved, .table = kOutputTable}.request();
}

std::string add_tap_flows(const Tap& tap) {
  constexpr int kApplyActions = 4;
  constexpr int kControllerAction = 20;
  const std::string to_agent =
      host::property(0xffff, big_endian(kNicira, 4) + big_endian(kControllerAction) + big_endian(UINT16_MAX) +
                                 big_endian(kControllerId) + big_endian(kReasonAction << 8));
  std::string messages;
  for (const Protocol protocol : {Protocol::udp, Protocol::tcp}) {
    messages += openflow_message(
        kFlowMod, big_endian(kTapCookie, 4) + big_endian(tap.ofport, 4) +
                      big_endian(0, 8) +  // The cookie and its mask.
                      big_endian(kOutputTable << 8) + big_endian(0) + big_endian(kTapLifetime.count()) +
                      big_endian(kTapPriority) + big_endian(kNone, 4) + big_endian(kNone, 4) +
                      big_endian(kNone, 4) + big_endian(0, 4) +  // No buffer, port, group or flag.
                      host::property(1, tap_match(tap, protocol)) +
                      host::property(kApplyActions, big_endian(0, 4) + to_agent));
  }
  return messages;
}

std::optional<TappedFrame> TappedFrame::parse(std::string_view message) {
  constexpr std::size_t kCookieAt = 16;
  constexpr std::size_t kMatchAt = 24;
  const std::size_t frame_at = kMatchAt + (number_at(message, kMatchAt + 2) + 7) / 8 * 8 + 2;
  if (number_at(message, 1, 1) != kPacketIn || number_at(message, kCookieAt, 4) != kTapCookie ||
      frame_at > message.size())
    return std::nullopt;
  return TappedFrame{static_cast<std::uint32_t>(number_at(message, kCookieAt + 4, 4)),
                     std::string(message.substr(frame_at))};
}

std::string TappedFrame::packet_out() const {
  constexpr std::uint32_t kFromController = 0xfffffffd;
  const std::string output = host::property(0, big_endian(ofport, 4) + big_endian(0, 8));
  return openflow_message(kPacketOut, big_endian(kNone, 4) + big_endian(kFromController, 4) +
                                          big_endian(output.size()) + big_endian(0, 6) + output + frame);
}

}  // namespace ovenbird::node
