#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/transport.hpp"
#include "operators/kit/document.hpp"

// The way of a connection's first packet. Each node works out its own leg of it.
namespace ovenbird::inspect {

using operators::Document;

struct Packet {
  std::string protocol = "tcp";  // Or udp, sctp or icmp, whose ports are 0.
  SocketAddress source;          // Unspecified where the host is yet to choose it.
  SocketAddress destination;

  Family family() const { return destination.family(); }
  bool has_ports() const { return protocol != "icmp"; }
};

// Without a port of 0.
std::string show(const SocketAddress& address);

// Something that a hop does to the packet.
struct Step {
  std::string action;  // dnat, snat, allow, pass, route, tunnel or note.
  std::string text;
  std::string object;  // The one responsible, as Kind/namespace/name.
  std::string from;
  std::string to;
};

// These change the packet, and tell of it.
Step translate_destination(Packet& packet, const SocketAddress& to, std::string object = {});
Step translate_source(Packet& packet, const IpAddress& to, std::string object = {});

struct Hop {
  std::string role;
  std::string name;
  std::string node;
  std::vector<Step> steps;
};

struct Drop {
  std::string cause;
  std::string message;
  std::vector<std::string> objects;
  std::string rule;  // As it is programmed.
  // For NetworkPolicy: ingress or egress.
  std::string direction;
};

Drop no_service(const Packet& packet);

struct Tunnel {
  std::string to_node;
  IpAddress from;
  IpAddress to;
  std::uint16_t port = 0;
  // What OVN passes on besides the packet, as OpenFlow's fields.
  std::string fields;
};

// A logical port that is not on the default network: the one that a packet comes from or, on the wire, is
// for.
struct LogicalPort {
  std::string name;
  Mac mac;
  bool is_neutrons = false;
  std::optional<IpAddress> next_hop;
};

// Where a packet comes onto a node.
struct Arrival {
  enum class Way { pod, host, wire, tunnel };

  Way way = Way::host;
  Packet packet;
  std::string pod;                // namespace/name
  std::optional<IpAddress> link;  // From the wire: the node's address on the link, if not the uplink's.
  std::optional<Tunnel> tunnel;
  std::optional<IpAddress> backend;  // The one to take where a Service has it.
  std::optional<LogicalPort> port;
};

struct Leg {
  std::vector<Hop> hops;
  Packet packet;  // As it is at the end.
  // With none of these three, it is delivered at the last hop.
  std::optional<Drop> drop;
  std::optional<Tunnel> tunnel;
  bool is_on_wire = false;
  std::string port;  // The logical port that it is delivered to.

  void add(Step step) { hops.back().steps.push_back(std::move(step)); }
};

// "Kind/a/b" as "Kind a/b".
std::string spoken(std::string object);

json::object to_json(const Hop& hop);
json::object to_json(const Drop& drop);
json::object to_json(const Arrival& arrival);
json::object to_json(const Leg& leg);
// An Arrival comes from a user's Inquiry, so anything malformed is an Error.
Arrival read_arrival(const Document& text);
Leg read_leg(const Document& text);

}  // namespace ovenbird::inspect
