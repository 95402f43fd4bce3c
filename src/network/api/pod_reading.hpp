#pragma once

#include "network/api/views.hpp"

// What the readers of pods share.
namespace ovenbird::network {

struct ContainerPorts {
  std::vector<HostPort> on_host;
  std::vector<NamedPort> named;
  // If this is set, it gets the ports without a name too.
  std::optional<std::vector<NamedPort>> all;

  // Takes the field of a pod's spec if it has containers.
  void read(std::string_view spec_field, JsonValue list);
};

void read_pod_ips(JsonValue list, std::vector<IpAddress>& addresses);

// The owner that is the controller, as kind/name in lower case. Empty if there is none.
std::string read_controller(JsonValue owner_references);
// What a pod with that controller belongs to, in the same form, such as deployment/web.
std::string workload_of(std::string controller, const kube::Labels& labels);

}  // namespace ovenbird::network
