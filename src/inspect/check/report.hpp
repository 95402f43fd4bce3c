#pragma once

#include "inspect/check/cases.hpp"

namespace ovenbird::inspect {

// A row for each flow, and then each failure with its trace.
std::string report_text(const std::vector<Case>& cases);
json::object report_json(const std::vector<Case>& cases);

}  // namespace ovenbird::inspect
