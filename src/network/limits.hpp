#pragma once

#include <cstddef>

// What one object and one namespace may cost a node. The unit is the work of installing one OpenFlow flow,
// and `./dev bench --only limits` measures the worst that these let through.
namespace ovenbird::network {

struct FlowLimits {
  // For a NetworkPolicy, a Service, or a pod's host ports.
  std::size_t object = 50'000;

  std::size_t namespace_policies() const { return 2 * object; }
  std::size_t namespace_services() const { return 5 * object; }
  // The agent holds each pod of the cluster against these.
  std::size_t namespace_selector_terms() const { return object / 5; }
};

// ovs-vswitchd aborts when it is asked to list a group that does not fit one OpenFlow message. That is about
// 580 buckets for IPv6.
inline constexpr std::size_t kMostBackends = 500;

// A block's `except` can multiply by 128. Expanding stops here, which is past the highest limit.
inline constexpr std::size_t kMostPrefixes = 250'000;
inline constexpr std::size_t kHighestObjectLimit = 2 * kMostPrefixes;

// Of one pod. Another namespace's policy pays for each number that a name stands for.
inline constexpr std::size_t kMostNamedPorts = 256;
inline constexpr std::size_t kMostNumbersOfAName = 4;
inline constexpr int kMostNumbersOfANamespace = 32;

// Of a policy's own podSelector, which is held against each pod of its namespace on the node.
inline constexpr std::size_t kMostRequirements = 256;

}  // namespace ovenbird::network
