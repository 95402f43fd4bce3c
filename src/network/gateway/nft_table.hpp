#pragma once

#include <string>
#include <vector>

#include "base/ip.hpp"
#include "base/text.hpp"
#include "host/nftables_table.hpp"

namespace ovenbird::network {

// Our nftables table while it is being written: its sets, and the rules of each chain.
struct NftTable {
  std::vector<host::NftContent::Set> sets;
  // Ahead of DNAT, for what enters the host and what it sends.
  std::string guard;
  std::string prerouting;
  std::string output;
  // After DNAT, for what comes from the management port.
  std::string steer;
  // For what comes from any other link and is routed into the management port.
  std::string to_pods;
  std::string postrouting;
  // After SNAT, for what pods send out through the host.
  std::string leaks;

  // Adds a set or a map, and returns how a rule names it.
  std::string declare(std::string_view kind, std::string_view name, Family family, std::string_view type,
                      const std::vector<std::string>& elements) {
    sets.push_back(
        {std::string(kind), fmt::format("{}{}", name, by_family(family, 4, 6)), std::string(type), elements});
    return "@" + sets.back().name;
  }
};

constexpr const char* nft_ip(Family family) { return by_family(family, "ip", "ip6"); }
constexpr const char* nft_address_type(Family family) { return by_family(family, "ipv4_addr", "ipv6_addr"); }

}  // namespace ovenbird::network
