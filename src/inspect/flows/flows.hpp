#pragma once

#include "inspect/session.hpp"

namespace ovenbird::inspect {

struct FlowsOptions {
  bool of_all_namespaces = false;
  std::string pod;
  std::string verdict;  // Empty for both.
  std::chrono::seconds since{};
  bool follows = false;
};

void run_flows(const CommonOptions& common, const FlowsOptions& options);

}  // namespace ovenbird::inspect
