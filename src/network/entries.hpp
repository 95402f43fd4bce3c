#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/transport.hpp"
#include "host/egress_links.hpp"
#include "kube/object.hpp"

namespace ovenbird::network {

// An address and port at which traffic enters the node for a Service or a pod's hostPort.
struct Entry {
  Protocol protocol = Protocol::tcp;
  SocketAddress address;
  // Where the host sends it, under the host's own address.
  SocketAddress target;
  // When set, the host spreads traffic from outside over these instead, and keeps its source. None drop it.
  std::optional<std::vector<SocketAddress>> outside_targets;
  // Spread by the client's address, not by chance.
  bool sticky = false;
  // When set, only these sources are let in. None contains another.
  std::optional<std::vector<Subnet>> allowed_sources;
  // What arrives on the uplink goes to the gateway router, and never reaches the host.
  bool via_router = false;

  bool operator==(const Entry&) const = default;
};

// What a load balancer outside asks to learn whether this node has endpoints of a Service.
struct HealthCheck {
  std::uint16_t port = 0;
  kube::Key service;
  std::size_t local_endpoints = 0;

  bool operator==(const HealthCheck&) const = default;
};

// A way in which OVN translates UDP flows. Each address also has a path without a backend.
struct UdpPath {
  SocketAddress address;
  std::optional<SocketAddress> backend;
  bool keeps_source = false;

  auto operator<=>(const UdpPath&) const = default;
};

// The host's part in EgressIP.
struct HostEgress {
  // Those that this node answers for.
  std::set<host::EgressAddress> held;
  // Selected pods whose traffic may cross the host, each with the address that the host gives it, if any.
  std::map<IpAddress, std::optional<host::EgressAddress>> pods;
  // Other nodes' addresses, to which those pods may still be masqueraded.
  std::set<IpAddress> nodes;

  bool operator==(const HostEgress&) const = default;
};

// What one owner needs of the host.
struct HostNeeds {
  std::vector<Entry> entries;
  std::optional<HealthCheck> health_check;
  std::optional<IpAddress> tunnel_endpoint;
  std::set<UdpPath> udp_paths;
  HostEgress egress;

  bool operator==(const HostNeeds&) const = default;
};

}  // namespace ovenbird::network
