#pragma once

#include "inspect/session.hpp"

namespace ovenbird::inspect {

// The secondary networks that have a pod or a problem. `list` gives the objects of a kind.
json::array network_status(const std::function<std::vector<Document>(const kube::Resource&)>& list);

}  // namespace ovenbird::inspect
