#pragma once

#include "inspect/session.hpp"

namespace ovenbird::inspect {

// A namespace narrows the operators' resources, and nothing else.
void run_status(const CommonOptions& options);

}  // namespace ovenbird::inspect
