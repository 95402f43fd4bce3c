#pragma once

#include <filesystem>
#include <string>

#include "base/files.hpp"
#include "base/ip.hpp"
#include "base/process.hpp"

// The rules that nftables does not show. Those of iptables-nft it does.
namespace ovenbird::host {

constexpr const char* legacy_iptables(Family family) {
  return by_family(family, "iptables-legacy", "ip6tables-legacy");
}

// As iptables-save writes them. Blocks.
inline std::string list_legacy_iptables(Family family) {
  const char* tables = by_family(family, "/proc/net/ip_tables_names", "/proc/net/ip6_tables_names");
  if (!std::filesystem::exists(tables) || read_file(tables).empty()) return {};
  return run_command({.arguments = {std::string(legacy_iptables(family)) + "-save"}});
}

}  // namespace ovenbird::host
