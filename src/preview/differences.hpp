#pragma once

#include "preview/access.hpp"

namespace ovenbird::preview {

// Access that closes, or opens.
struct Entry {
  std::string source;
  std::string destination;
  PortSets::Id ports = PortSets::kNone;
  // If it is not so in each family that the two have.
  std::optional<Family> family;
  // Those of the ports that have connections or, for what opens, recent drops.
  PortSets::Id in_use = PortSets::kNone;
  // With an outside range: the addresses in it that those are with.
  std::vector<IpAddress> addresses_in_use;
  // Parts of an outside range that fare otherwise.
  std::vector<std::string> except;
  // The ports that the destination declares.
  std::vector<network::NamedPort> declared;
  // In a summary: how many pairs it stands for. Each has some of the ports.
  std::size_t pairs = 1;
};

struct Differences {
  // What is in use comes first.
  std::vector<Entry> closed;
  std::vector<Entry> opened;
  // They were too many, so some entries are about namespaces.
  bool is_summary = false;
  // DNS names that close to a workload which has connections to the outside on those ports. No rule has had
  // the name so far, so no agent knows whether they are to it.
  std::set<std::string> names_of_unknown_use;
};

// Above this, entries that are not in use are summed up.
inline constexpr std::size_t kMostEntries = 10'000;

Differences find_differences(const Ends& ends, Access& access, const network::FlowCounts& flows,
                             std::size_t most_entries = kMostEntries);

}  // namespace ovenbird::preview
