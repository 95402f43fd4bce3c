#pragma once

#include "network/api/ordered_rule.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kEgressFirewalls{"k8s.ovn.org/v1", "egressfirewalls", "EgressFirewall"};

// A namespace's EgressFirewall and its EgressQoS have to be called this.
inline constexpr const char* kOnlyName = "default";
inline constexpr const char* kNotTheOnlyName = "it has no effect, because its name is not default";

struct EgressFirewall {
  kube::Key key;
  std::string uid;
  std::vector<OrderedRule> rules;
  std::string problem;

  static EgressFirewall read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kEgressFirewalls, key, uid}; }
  bool operator==(const EgressFirewall&) const = default;
};

}  // namespace ovenbird::network
