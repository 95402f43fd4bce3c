#include "node/dns/tap_flows.hpp"

#include "host/dns_message.hpp"
#include "host/openflow_messages.hpp"

namespace ovenbird::node {
namespace {

using host::big_endian;

// OVN's last table, which sends a packet out of its port. ACLs and NAT are done by then.
constexpr int kOutputTable = 65;
constexpr int kTapPriority = 1000;
// The upper half of a cookie. The lower is the pod's port.
constexpr std::uint64_t kTapCookie = 0x0b1bd053;
// Any number that ovn-controller does not use.
constexpr int kControllerId = 0xd53;

// Only replies count, so nobody else can pass for the server. The MAC address leaves out the routers on the
// way.
std::string tap_match(const Tap& tap, Protocol protocol) {
  using host::Field, host::oxm;
  return oxm(Field::eth_dst, std::string(tap.mac.bytes.begin(), tap.mac.bytes.end())) +
         host::oxm_eth_type(tap.pod.family()) +
         oxm(Field::ip_proto, big_endian(static_cast<int>(protocol), 1)) + host::oxm_source(tap.server) +
         host::oxm_destination(tap.pod) +
         oxm(protocol == Protocol::tcp ? Field::tcp_src : Field::udp_src, big_endian(host::kDnsPort)) +
         host::oxm_bits(Field::ct_state, host::kTracked | host::kReply);
}

}  // namespace

std::string subscribe_to_taps() {
  return host::subscribe_to_packets(kControllerId) +
         host::FlowMonitor{.flags = host::FlowMonitor::kRemoved, .table = kOutputTable}.request();
}

std::string add_tap_flows(const Tap& tap) {
  std::string messages;
  for (const Protocol protocol : {Protocol::udp, Protocol::tcp}) {
    messages += host::FlowMod{.table = kOutputTable,
                              .priority = kTapPriority,
                              .cookie = kTapCookie << 32 | tap.ofport,
                              .hard_seconds = kTapLifetime.count(),
                              .match = tap_match(tap, protocol),
                              .actions = host::controller_action(kControllerId)}
                    .message();
  }
  return messages;
}

std::optional<TappedFrame> TappedFrame::parse(std::string_view message) {
  const auto packet = host::PacketIn::parse(message);
  if (!packet || packet->cookie >> 32 != kTapCookie) return std::nullopt;
  return TappedFrame{static_cast<std::uint32_t>(packet->cookie), std::string(packet->frame)};
}

std::string TappedFrame::packet_out() const {
  constexpr std::uint32_t kFromController = 0xfffffffd;
  const std::string output = host::property(0, big_endian(ofport, 4) + big_endian(0, 8));
  return host::openflow_message(host::MessageType::packet_out,
                                big_endian(host::kOpenFlowNone, 4) + big_endian(kFromController, 4) +
                                    big_endian(output.size()) + big_endian(0, 6) + output + frame);
}

}  // namespace ovenbird::node
