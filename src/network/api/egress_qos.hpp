#pragma once

#include "network/api/views.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kEgressQoses{"k8s.ovn.org/v1", "egressqoses", "EgressQoS"};

struct EgressQos {
  struct Rule {
    std::size_t index = 0;
    std::int64_t dscp = 0;
    std::optional<Subnet> destination;
    kube::Selector pods;

    bool operator==(const Rule&) const = default;
  };

  kube::Key key;
  std::string uid;
  // Those that can be read. The first match decides.
  std::vector<Rule> rules;
  std::string problem;

  static EgressQos read(JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {&kEgressQoses, key, uid}; }
  bool operator==(const EgressQos&) const = default;
};

}  // namespace ovenbird::network
