#pragma once

#include <span>
#include <string>

#include "network/entries.hpp"
#include "network/site.hpp"

namespace ovenbird::network {

// The content of our nftables table. Entries, which must be distinct, and pods add to its sets and maps but
// never a rule.
std::string firewall_table(const Site& site, std::span<const Entry* const> entries, const HostEgress& egress);

}  // namespace ovenbird::network
