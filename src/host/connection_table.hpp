#pragma once

#include "base/function_ref.hpp"
#include "host/frames.hpp"

// Reading the connections that Open vSwitch tracks, on either datapath.
namespace ovenbird::host {

struct TrackedConnection {
  std::uint16_t zone = 0;
  Conversation sent;
  std::uint16_t source_port = 0;
  SocketAddress taken_to;  // After NAT.
  std::uint32_t mark = 0;
  // Of TCP: nothing has come back.
  bool is_unanswered = false;

  bool operator==(const TrackedConnection&) const = default;
};

using ConnectionVisitor = FunctionRef<void(const TrackedConnection&)>;

// All zones of the kernel's table. It blocks.
void read_kernel_connections(ConnectionVisitor visit);

// From Open vSwitch's answer to dpctl/dump-conntrack, which is a JSON string.
void read_listed_connections(std::string_view answer, ConnectionVisitor visit);

}  // namespace ovenbird::host
