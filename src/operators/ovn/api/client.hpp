#pragma once

#include "operators/kit/config_maps.hpp"
#include "operators/ovn/api/central.hpp"

namespace ovenbird::operators::ovn {

// An OVNCentral, as the children of another resource reach it.
struct CentralLink {
  kube::Key key;
  std::string target;  // The cluster that it runs on.
  bool is_far;         // That is not the children's cluster.
  CentralSpec spec;
  CentralStatus status;
  // Each of these is empty until it is published.
  std::string northbound;
  std::string southbound;
  std::string relay_or_southbound;
  // Why copy_identity() has had to make do with the last copy, or nothing.
  std::string target_problem;

  static std::optional<CentralLink> find(Pass& pass, const kube::Key& key);

  // Why the children can never reach the Southbound database, or both, as things are set. Empty if they can.
  std::string unreachable(bool needs_northbound) const;
  // Fails the step if one of those has no member that serves, or its target is away. The pass may go on.
  void report_trouble(Pass& pass, bool needs_northbound, const char* outage_reason) const;

  // Copies the client certificate to the Secret NAME-ovn-client, and returns its files. Otherwise the step
  // says why not, with a reason that begins with `prefix`. `write_error` is for a copy that is refused.
  std::optional<Files> copy_identity(Pass& pass, const std::string& prefix, const char* write_error);
};

inline constexpr const char* kIdentityCopy = "ovn-client";

}  // namespace ovenbird::operators::ovn
