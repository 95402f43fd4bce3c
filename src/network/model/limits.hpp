#pragma once

#include <cstddef>

// What one object and one namespace may cost a node. The unit is the work of installing one OpenFlow flow,
// and `./dev bench --only limits` measures the worst that these let through.
namespace ovenbird::network {

struct FlowLimits {
  // For a policy of any kind, a Service, or a pod's host ports.
  std::size_t object = 50'000;

  std::size_t namespace_policies() const { return 2 * object; }
  std::size_t cluster_policies() const { return 5 * object; }
  std::size_t namespace_services() const { return 5 * object; }
  // The agent matches every pod of the cluster against these.
  std::size_t namespace_selector_terms() const { return object / 5; }
};

// ovs-vswitchd aborts when it is asked to list a group that does not fit one OpenFlow message. That is about
// 580 buckets for IPv6.
inline constexpr std::size_t kMaxBackends = 500;

// A block's `except` can multiply by 128. Expanding stops here, which is past the highest limit.
inline constexpr std::size_t kMaxPrefixes = 250'000;
inline constexpr std::size_t kHighestObjectLimit = 2 * kMaxPrefixes;

// For one pod. Another namespace's policy pays for each number that a port name has.
inline constexpr std::size_t kMaxNamedPorts = 256;
inline constexpr std::size_t kMaxNumbersPerName = 4;
inline constexpr int kMaxNumbersPerNamespace = 32;

// Of the cluster's policies in one tier and one direction. Each takes one of OVN's 32,768 priorities.
inline constexpr std::size_t kMaxTierRules = 30'000;
inline constexpr std::size_t kMaxFirewallRules = 8000;
inline constexpr std::size_t kMaxQosRules = 1000;

// For one DNS name or wildcard: how many addresses a node keeps, and how many a rule is charged for.
inline constexpr std::size_t kMaxDomainAddresses = 256;
inline constexpr std::size_t kUsualDomainAddresses = 64;

// In a policy's podSelector, which is matched against each local pod of its namespace.
inline constexpr std::size_t kMaxRequirements = 256;

}  // namespace ovenbird::network
