#pragma once

#include "network/api/ordered_rule.hpp"

namespace ovenbird::network {

inline constexpr kube::Resource kClusterNetworkPolicies{"policy.networking.k8s.io/v1alpha2",
                                                        "clusternetworkpolicies", "ClusterNetworkPolicy"};
inline constexpr kube::Resource kAdminNetworkPolicies{"policy.networking.k8s.io/v1alpha1",
                                                      "adminnetworkpolicies", "AdminNetworkPolicy"};
inline constexpr kube::Resource kBaselineAdminNetworkPolicies{
    "policy.networking.k8s.io/v1alpha1", "baselineadminnetworkpolicies", "BaselineAdminNetworkPolicy"};

// An object of any of those three kinds.
struct ClusterPolicy {
  static constexpr int kLastPriority = 1000;

  kube::Key key;
  const kube::Resource* kind = nullptr;
  std::string uid;
  Symbol created;
  bool is_baseline = false;
  // The lowest comes first. That of a BaselineAdminNetworkPolicy is after kLastPriority.
  int priority = 0;
  PodSelection subject;
  std::vector<OrderedRule> ingress, egress;
  AclLogging logging;
  std::string logging_problem;
  std::string problem;

  static ClusterPolicy read(const kube::Resource& kind, JsonValue object, kube::Head& head);
  kube::Reference reference() const { return {kind, key, uid}; }
  const std::vector<OrderedRule>& rules(Direction direction) const {
    return direction == Direction::ingress ? ingress : egress;
  }
  bool operator==(const ClusterPolicy&) const = default;
};

template <const kube::Resource& Kind>
struct ClusterPolicyOf : ClusterPolicy {
  static ClusterPolicyOf read(JsonValue object, kube::Head& head) {
    return {ClusterPolicy::read(Kind, object, head)};
  }
};
using ClusterNetworkPolicy = ClusterPolicyOf<kClusterNetworkPolicies>;
using AdminNetworkPolicy = ClusterPolicyOf<kAdminNetworkPolicies>;
using BaselineAdminNetworkPolicy = ClusterPolicyOf<kBaselineAdminNetworkPolicies>;

}  // namespace ovenbird::network
