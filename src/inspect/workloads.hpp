#pragma once

#include <array>

#include "kube/object.hpp"

// The kinds that make pods from a template.
namespace ovenbird::inspect {

inline constexpr kube::Resource kDeployments{"apps/v1", "deployments", "Deployment"};
inline constexpr kube::Resource kStatefulSets{"apps/v1", "statefulsets", "StatefulSet"};
inline constexpr kube::Resource kDaemonSets{"apps/v1", "daemonsets", "DaemonSet"};
inline constexpr kube::Resource kReplicaSets{"apps/v1", "replicasets", "ReplicaSet"};
inline constexpr kube::Resource kJobs{"batch/v1", "jobs", "Job"};
inline constexpr kube::Resource kCronJobs{"batch/v1", "cronjobs", "CronJob"};
inline constexpr std::array kWorkloads = {&kDeployments, &kStatefulSets, &kDaemonSets,
                                          &kReplicaSets, &kJobs,         &kCronJobs};

}  // namespace ovenbird::inspect
