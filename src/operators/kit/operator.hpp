#pragma once

#include "operators/kit/options.hpp"
#include "operators/kit/pass.hpp"

namespace ovenbird::operators {

// Runs a controller for each kind while it holds the Lease `name`. A candidate that stands by watches
// nothing. What `start_more` returns runs beside the controllers.
void run_operator(const std::string& name, const OperatorOptions& options,
                  const std::vector<KindDefinition>& kinds,
                  const std::function<std::shared_ptr<void>(kube::Client&)>& start_more = {});

}  // namespace ovenbird::operators
