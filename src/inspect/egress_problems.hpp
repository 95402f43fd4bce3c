#pragma once

#include "inspect/session.hpp"

namespace ovenbird::inspect {

// Why no node holds an address, by the EgressIP's name and then by the address as it is written there.
std::map<std::string, std::map<std::string, std::string>> unheld_egress_ips(Session& session);

}  // namespace ovenbird::inspect
