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

// A NodePort, external IP, load balancer IP or host port: where traffic enters the node.
struct ExternalFrontend {
  Protocol protocol = Protocol::tcp;
  SocketAddress address;
  // Where the host sends it, under the host's own address.
  SocketAddress target;
  // When set, the host balances external traffic over these instead, and keeps its source. An empty list
  // drops it.
  std::optional<std::vector<SocketAddress>> outside_targets;
  // Picks a target by a hash of the client's address, not at random.
  bool sticky = false;
  // When set, only these sources are let in. None contains another.
  std::optional<std::vector<Subnet>> allowed_sources;
  // What arrives on the uplink goes to the gateway router, and never reaches the host.
  bool via_router = false;

  bool operator==(const ExternalFrontend&) const = default;
};

// What a load balancer outside asks to learn whether this node has endpoints of a Service.
struct HealthCheck {
  std::uint16_t port = 0;
  kube::Key service;
  std::size_t local_endpoints = 0;

  bool operator==(const HealthCheck&) const = default;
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
  std::vector<ExternalFrontend> frontends;
  std::optional<HealthCheck> health_check;
  std::optional<IpAddress> tunnel_endpoint;

  HostEgress egress;

  bool operator==(const HostNeeds&) const = default;
};

// What all owners together need of the host.
class HostConfig {
 public:
  void set(const std::string& owner, HostNeeds needs);
  const std::map<std::string, HostNeeds>& by_owner() const { return by_owner_; }
  // Where two owners claim the same one, the first by name has it.
  std::vector<const ExternalFrontend*> frontends() const;
  HostEgress egress() const;

  // Rises with each change, including those of the local node and its uplink.
  std::uint64_t revision = 0;

 private:
  std::map<std::string, HostNeeds> by_owner_;
};

}  // namespace ovenbird::network
