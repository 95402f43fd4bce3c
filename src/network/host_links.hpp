#pragma once

#include <vector>

#include "host/link_config.hpp"
#include "network/site.hpp"

namespace ovenbird::network {

// The host's addresses and routes into OVN: pods through the management port, and Services through the
// bridge.
std::vector<host::LinkConfig> host_links(const Site& site);

}  // namespace ovenbird::network
