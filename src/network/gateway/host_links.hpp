#pragma once

#include <vector>

#include "host/link_config.hpp"
#include "network/model/local_node.hpp"

namespace ovenbird::network {

// The host's addresses and routes into OVN: pods through the management port, and Services through the
// bridge.
std::vector<host::LinkConfig> host_links(const LocalNode& node);

}  // namespace ovenbird::network
