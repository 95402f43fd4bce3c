#pragma once

#include "operators/kit/pass.hpp"
#include "operators/kit/spec.hpp"

namespace ovenbird::operators {

struct ScalableWorkload {
  const Resource* kind;
  std::string name;
  std::string component;
  std::optional<VerticalAutoscaling> autoscaling;
};

// The step for VPAReady: a VerticalPodAutoscaler for each workload that asks for one, and no others.
void autoscale_vertically(Pass& pass, const std::vector<ScalableWorkload>& workloads);

}  // namespace ovenbird::operators
