#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/path.hpp"

// The text that Open vSwitch's tracer reads and writes.
namespace ovenbird::inspect {

// A packet's fields, or a flow's match: "tcp,reg0=0x5,nw_dst=10.0.0.1".
class Fields {
 public:
  Fields() = default;
  explicit Fields(std::string_view text);

  std::string text(std::string_view name) const;
  std::uint64_t number(std::string_view name) const;
  Fields& set(std::string_view name, std::string value);
  // Those whose names begin with one of these.
  Fields only(std::initializer_list<std::string_view> starts) const;
  std::string str() const;

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

// The headers of a connection's first packet.
std::string header_fields(const Packet& packet);

// One flow that the packet has matched.
struct FlowHit {
  int table = 0;
  int priority = 0;
  std::uint64_t cookie = 0;
  std::string match;
};

// From a line such as "12. ip,metadata=0x2, priority 100, cookie 0x63f4118c".
std::optional<FlowHit> read_flow_hit(std::string_view line);

// The action ct(...).
struct Tracking {
  std::optional<int> table;
  std::optional<SocketAddress> new_source;
  std::optional<SocketAddress> new_destination;
  std::uint64_t mark = 0;
};
Tracking read_tracking(std::string_view action);

// What stands between the first `start` and the next of the characters in `ends`.
std::string_view between(std::string_view text, std::string_view start, std::string_view ends);

}  // namespace ovenbird::inspect
