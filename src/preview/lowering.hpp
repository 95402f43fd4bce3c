#pragma once

#include "network/policy/acl_rule.hpp"
#include "preview/ends.hpp"

namespace ovenbird::preview {

// The rules that the agents would make of one state.
struct Lowering {
  struct Rule {
    network::AclRule rule;  // Without subjects.
    std::vector<std::size_t> classes;
  };
  // What an EgressIP does to a class of pods in one family.
  struct Egress {
    std::string object;
    // With none, their traffic to the outside is dropped.
    std::vector<IpAddress> addresses;

    bool is_blocked() const { return !object.empty() && addresses.empty(); }
    bool operator==(const Egress&) const = default;
  };

  std::vector<Rule> rules;
  std::vector<PerFamily<Egress>> egress;  // By class.
  // Why an object would not be enforced as it is written, by Kind/namespace/name.
  std::map<std::string, std::vector<std::string>> failures;
};

// An object that is past a limit on one node is taken to be so on all.
Lowering lower_state(const ClusterState& state, bool is_after, const Ends& ends, const Settings& settings);

}  // namespace ovenbird::preview
