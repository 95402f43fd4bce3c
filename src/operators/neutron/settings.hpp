#pragma once

#include <string>

#include "operators/kit/options.hpp"

namespace ovenbird::operators::neutron {

struct Settings {
  // Where the operator's pods are, which a NetworkPolicy has to let in for the health check.
  std::string operator_namespace = "ovenbird";
};

// Runs the Neutron operator until SIGTERM.
void run(const OperatorOptions& options, const Settings& settings);

}  // namespace ovenbird::operators::neutron
