#pragma once

#include <string>

#include "network/model/host_needs.hpp"
#include "network/model/local_node.hpp"

namespace ovenbird::network {

// The content of our nftables table. Frontends and pods add to its sets and maps, but never a rule.
std::string nftables_table(const LocalNode& node, const HostConfig& host);

}  // namespace ovenbird::network
