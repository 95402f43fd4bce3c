#pragma once

#include <chrono>

#include "network/api/network_policy.hpp"

namespace ovenbird::network {

// While a policy's CRD is missing, the kind is asked for this often, and again before a pod starts.
inline constexpr std::chrono::seconds kPolicyAbsenceInterval{10};

// One rule of a list in which the first match decides.
struct OrderedRule {
  Action action = Action::drop;
  // The blocks have no exceptions.
  PolicyPeers peers{.any = false};
  std::vector<kube::Selector> nodes;
  PolicyPorts ports;
  // Its places in the list: more than one where neighbours have been merged.
  std::size_t first = 0;
  std::size_t last = 0;
  std::string name;

  // For a rule that cannot be read. If it would have allowed, it matches nothing, and else it denies every
  // peer.
  void fail_closed(std::string_view place, std::string_view cause, std::string& problem) {
    const bool allows = action == Action::allow;
    if (!allows) action = Action::drop;
    peers = {.any = !allows};
    nodes.clear();
    if (problem.empty())
      problem = fmt::format("{} cannot be read, so it {}: {}", place,
                            allows ? "allows nothing" : "denies every peer", cause);
  }
  bool operator==(const OrderedRule&) const = default;
};

}  // namespace ovenbird::network
