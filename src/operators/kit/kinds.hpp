#pragma once

#include "kube/object.hpp"

// The kinds that operators read and write, and the names that they mark objects with.
namespace ovenbird::operators {

using kube::kNodes;
using kube::kPods;
using kube::kServices;
using kube::Resource;

inline constexpr Resource kSecrets{"v1", "secrets", "Secret"};
inline constexpr Resource kConfigMaps{"v1", "configmaps", "ConfigMap"};
inline constexpr Resource kClaims{"v1", "persistentvolumeclaims", "PersistentVolumeClaim"};
inline constexpr Resource kDeployments{"apps/v1", "deployments", "Deployment"};
inline constexpr Resource kStatefulSets{"apps/v1", "statefulsets", "StatefulSet"};
inline constexpr Resource kDaemonSets{"apps/v1", "daemonsets", "DaemonSet"};
inline constexpr Resource kRevisions{"apps/v1", "controllerrevisions", "ControllerRevision"};
inline constexpr Resource kJobs{"batch/v1", "jobs", "Job"};
inline constexpr Resource kCronJobs{"batch/v1", "cronjobs", "CronJob"};
inline constexpr Resource kBudgets{"policy/v1", "poddisruptionbudgets", "PodDisruptionBudget"};
inline constexpr Resource kPriorityClasses{"scheduling.k8s.io/v1", "priorityclasses", "PriorityClass"};
inline constexpr Resource kDefinitions{"apiextensions.k8s.io/v1", "customresourcedefinitions",
                                       "CustomResourceDefinition"};
inline constexpr Resource kCertificates{"cert-manager.io/v1", "certificates", "Certificate"};
inline constexpr Resource kVerticalAutoscalers{"autoscaling.k8s.io/v1", "verticalpodautoscalers",
                                               "VerticalPodAutoscaler"};
inline constexpr Resource kCentrals{"ovn.openstack.c5c3.io/v1alpha1", "ovncentrals", "OVNCentral"};
inline constexpr Resource kChassis{"ovn.openstack.c5c3.io/v1alpha1", "ovnchassis", "OVNChassis"};

inline constexpr const char* kNameLabel = "app.kubernetes.io/name";
inline constexpr const char* kInstanceLabel = "app.kubernetes.io/instance";
inline constexpr const char* kManagerLabel = "app.kubernetes.io/managed-by";
inline constexpr const char* kComponentLabel = "app.kubernetes.io/component";

// On a child: a hash of what was last applied. It shows that a field is no longer wanted.
inline constexpr const char* kAppliedHash = "ovenbird.io/applied-hash";
// On a Job: what it was run for.
inline constexpr const char* kJobHash = "cobaltcore.c5c3.io/pod-spec-hash";
// On a Node: a chassis's end of its tunnels, and the sign that the pod network runs OVN there.
inline constexpr const char* kChassisEncapIp = "ovenbird.io/chassis-encap-ip";
inline constexpr const char* kPodNetworkChassis = "k8s.ovn.org/node-chassis-id";
// On a Node: "shared" or "own", for whose Open vSwitch its chassis is to use.
inline constexpr const char* kChassisSwitch = "ovenbird.io/chassis-switch";

}  // namespace ovenbird::operators
