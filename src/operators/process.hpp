#pragma once

#include "operators/options.hpp"
#include "operators/pass.hpp"

namespace ovenbird::operators {

// Runs a controller for each kind, under the Lease of that name, until SIGTERM. A candidate that stands by
// watches nothing. Losing the Lease is an Error.
void run_operator(const std::string& lease_name, const ProcessOptions& options,
                  std::vector<KindDefinition> kinds);

}  // namespace ovenbird::operators
