#pragma once

#include "inspect/session.hpp"
#include "network/api/pod_interface.hpp"

namespace ovenbird::inspect {

// A pod's interface on a secondary network, or any port of Neutron's.
struct SecondaryPort {
  std::string name;  // Of its logical port.
  std::string node;
  network::InterfaceGrant grant;
  network::InterfaceRequest request;  // For a pod's.
  // For one of Neutron's: its own name, and those of its security groups by id.
  std::string title;
  std::map<std::string, std::string> security_groups;
  // For a pod's: the cluster's own ranges, which stay on its primary interface.
  std::vector<Subnet> primary_routes;

  bool is_on_neutron() const { return !grant.neutron_port.empty(); }
  std::vector<IpAddress> addresses() const { return transformed(grant.assigned.addresses, &Subnet::address); }
  bool stays_on_primary(const IpAddress& destination) const {
    return std::ranges::any_of(primary_routes,
                               [&](const Subnet& range) { return range.contains(destination); });
  }

  // The most specific, its own subnets included. The default route counts only if the pod has asked for it,
  // or if the packet has to take this port.
  std::optional<host::PodLink::Path> route_to(const IpAddress& destination, bool is_chosen) const;
};

std::vector<SecondaryPort> secondary_ports_of(Session& session, const Document& pod);

// By its name or its id, from the Neutron operator.
SecondaryPort find_neutron_port(Session& session, const std::string& name);

}  // namespace ovenbird::inspect
