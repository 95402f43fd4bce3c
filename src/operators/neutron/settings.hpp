#pragma once

#include <string>

#include "kube/object.hpp"
#include "operators/kit/options.hpp"

namespace ovenbird::operators::neutron {

struct Settings {
  // Where the operator's pods are, which a NetworkPolicy has to let in for the health check.
  std::string operator_namespace = "ovenbird";
  // The Neutron in which pods get ports. Without a name, the only one of that namespace. Empty for none.
  kube::Key pod_ports_from{"openstack"};
};

// Runs the Neutron operator until SIGTERM.
void run(const OperatorOptions& options, const Settings& settings);

}  // namespace ovenbird::operators::neutron
