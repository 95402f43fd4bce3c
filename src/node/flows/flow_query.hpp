#pragma once

#include <chrono>

#include "kube/object.hpp"

// How `ovenbird flows` reaches the agents. It creates one query, and each agent writes a report beside it.
// The namespace of the two is that whose flows they are about, so RBAC decides who sees which.
namespace ovenbird::node {

struct FlowKinds {
  kube::Resource queries;
  kube::Resource reports;
};

inline constexpr FlowKinds kNamespaceFlows{{"ovenbird.io/v1alpha1", "flowqueries", "FlowQuery"},
                                           {"ovenbird.io/v1alpha1", "flowreports", "FlowReport"}};
inline constexpr FlowKinds kClusterFlows{{"ovenbird.io/v1alpha1", "clusterflowqueries", "ClusterFlowQuery"},
                                         {"ovenbird.io/v1alpha1", "clusterflowreports", "ClusterFlowReport"}};

inline const FlowKinds& flow_kinds(std::string_view name_space) {
  return name_space.empty() ? kClusterFlows : kNamespaceFlows;
}

// On a report: the UID of its query.
inline constexpr const char* kQueryLabel = "ovenbird.io/query";
// A query whose spec has not changed for this long is taken to be abandoned, and is deleted.
inline constexpr std::chrono::seconds kQueryLifetime{60};

}  // namespace ovenbird::node
