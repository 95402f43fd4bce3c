#pragma once

#include "inspect/on_node/node_databases.hpp"

namespace ovenbird::inspect {

struct Finding {
  std::string reason;  // As an Event has it.
  std::string message;
};

// What other programs on the host do that gets in the pods' way. `own` has the management port's addresses.
std::vector<Finding> find_interference(const NodeInfo& node_info, const std::vector<Subnet>& own);

// What to do about a firewall that does not let the host forward.
std::string forwarding_advice(const NodeInfo& node_info);

}  // namespace ovenbird::inspect
