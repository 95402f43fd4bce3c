#pragma once

#include "network/entries.hpp"
#include "network/nft_table.hpp"
#include "network/site.hpp"

namespace ovenbird::network {

// Gives pods the egress IPs that the host holds, and drops what would leave under any other address.
// These rules go ahead of masquerading.
void add_egress_rules(const Site& site, Family family, const HostEgress& egress, NftTable& table);

}  // namespace ovenbird::network
