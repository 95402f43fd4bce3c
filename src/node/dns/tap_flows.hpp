#pragma once

#include <optional>
#include <string>

#include "base/task.hpp"
#include "base/transport.hpp"

// The OpenFlow messages with which the agent takes DNS answers out of br-int, and puts them back.
namespace ovenbird::node {

// The answers of one server to one pod.
struct Tap {
  IpAddress server;
  IpAddress pod;
  Mac mac;
  std::uint32_t ofport = 0;

  auto operator<=>(const Tap&) const = default;
};

// A tap's flows expire unless they are sent again. So pods get their answers directly soon after the agent
// dies.
inline constexpr std::chrono::seconds kTapLifetime{4};
// All of them, for ovs-ofctl.
inline constexpr const char* kAllTapFlows = "table=65,cookie=0x0b1bd05300000000/0xffffffff00000000";

// The first messages of a connection: it asks for the taps' packets, and to hear of flows that are removed.
std::string subscribe_to_taps();
std::string add_tap_flows(const Tap& tap);

struct TappedFrame {
  std::uint32_t ofport = 0;
  std::string frame;

  // Nothing for another message.
  static std::optional<TappedFrame> parse(std::string_view message);
  std::string packet_out() const;
};

}  // namespace ovenbird::node
