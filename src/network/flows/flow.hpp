#pragma once

#include <map>

#include "base/json.hpp"
#include "base/symbol.hpp"
#include "base/transport.hpp"

// What `ovenbird flows` shows: traffic between two ends, without the source's port.
namespace ovenbird::network {

struct FlowEnd {
  enum class Kind : std::uint8_t { address, pod, node, service };

  Symbol name_space;
  Symbol name;
  Symbol workload;  // Of a pod, as workload_of() gives it.
  Kind kind = Kind::address;
  IpAddress address;

  // As `ovenbird trace` takes it, such as pod/shop/web-1.
  std::string str() const;
  // The same, but a pod's workload if it has one, such as deployment/shop/web.
  std::string group() const;
  auto operator<=>(const FlowEnd&) const = default;
};

// The name of a pod's workload in that form, or else the pod's.
std::string workload_name(const Symbol& name_space, std::string_view pod, std::string_view workload);

struct DropCause {
  // One of those in docs/reference/flows.md.
  Symbol reason;
  // Each as Kind/namespace/name, with commas between.
  Symbol objects;
  // Such as egress[2], or the direction where it is the lack of a rule.
  Symbol rule;

  auto operator<=>(const DropCause&) const = default;
};

struct Flow {
  FlowEnd source;
  FlowEnd destination;
  // The Service by which the source has reached the destination, if that is known. As namespace/name.
  Symbol service;
  std::uint8_t protocol = 0;
  std::uint16_t port = 0;
  // Only the client's side has let it pass so far. It counts for nothing, and serves to name the Service.
  bool is_hint = false;
  DropCause cause;  // Empty if it is allowed.
  Symbol network;   // The name of a secondary one.

  bool is_dropped() const { return !cause.reason.empty(); }
  auto operator<=>(const Flow&) const = default;
};

// Seconds since 1970.
using Second = std::uint32_t;
Second current_second();

// Packets that were dropped, or connections that were allowed.
struct FlowCount {
  Second first = 0;
  Second last = 0;
  std::uint32_t count = 0;

  FlowCount& operator+=(const FlowCount& other);
  bool operator==(const FlowCount&) const = default;
};

using FlowCounts = std::map<Flow, FlowCount>;

struct FlowFilter {
  Symbol name_space;  // Empty for all.
  // A pod's name, or its workload's.
  std::string pod;
  bool has_dropped = true;
  bool has_allowed = true;

  bool matches(const Flow& flow) const;
};

// In lower case, or its number.
std::string ip_protocol_name(std::uint8_t protocol);

// As they go from the agents to the command. What is malformed is an Error.
json::array encode_flow(const Flow& flow, const FlowCount& count);
std::pair<Flow, FlowCount> decode_flow(const json::value& encoded);

}  // namespace ovenbird::network
