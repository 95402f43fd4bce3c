#pragma once

#include "inspect/flows/flow_text.hpp"

namespace ovenbird::inspect {

// One page that loads nothing: a map of the workloads, and the flows in a table with a filter.
std::string draw_flow_page(const std::string& subject, const FlowAnswer& answer);

}  // namespace ovenbird::inspect
