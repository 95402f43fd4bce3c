#pragma once

#include "network/gateway/nft_table.hpp"
#include "network/model/host_needs.hpp"
#include "network/model/local_node.hpp"

namespace ovenbird::network {

// Gives pods the egress IPs that the host holds, and drops what would leave under any other address.
// These rules go ahead of masquerading.
void add_egress_rules(const LocalNode& node, Family family, const HostEgress& egress, NftTable& table);

}  // namespace ovenbird::network
