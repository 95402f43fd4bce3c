#pragma once

#include <string>
#include <vector>

#include "network/guard_views.hpp"

// Pieces of OVN's match expressions. See ovn-sb(5).
namespace ovenbird::network {

// "ip4" or "ip6".
constexpr const char* ovn_ip(Family family) { return by_family(family, "ip4", "ip6"); }

// A name for an address set or a port group, which may have only letters, digits and "_".
std::string set_name(std::string_view kind, std::string_view key);

// The packet goes to one of the ports. There must be some.
std::string ports_match(const std::vector<PortRange>& ranges);

// The fewest subnets that cover the range but for the holes. OVN's own != multiplies out with each hole.
std::vector<Subnet> subtract(const Subnet& range, const std::vector<Subnet>& holes);

// The ranges of a family that no other contains. Sorted.
std::vector<Subnet> outermost(const std::vector<Subnet>& ranges, Family family);

}  // namespace ovenbird::network
