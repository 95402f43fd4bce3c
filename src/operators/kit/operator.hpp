#pragma once

#include "operators/kit/options.hpp"
#include "operators/kit/pass.hpp"

namespace ovenbird::operators {

// Runs a controller for each kind while it holds the Lease `name`. A candidate that stands by watches
// nothing.
void run_operator(const std::string& name, const OperatorOptions& options,
                  const std::vector<KindDefinition>& kinds);

}  // namespace ovenbird::operators
