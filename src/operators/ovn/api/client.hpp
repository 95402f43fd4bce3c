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

  static std::optional<CentralLink> find(Pass& pass, const kube::Key& key);

  // Why the children can never reach the Southbound database, or both, as things are set. Empty if they can.
  std::string unreachable(bool needs_northbound) const;
  // Which of those has no member that serves, for a message. Empty if there is none.
  std::string outage(bool needs_northbound) const;

  // Copies the client certificate to the Secret NAME-ovn-client, and returns its files. Otherwise the step
  // says why not, with a reason that begins with `prefix`. `write_error` is for a copy that is refused.
  std::optional<Files> copy_identity(Pass& pass, const std::string& prefix, const char* write_error) const;
};

inline constexpr const char* kIdentityCopy = "ovn-client";

}  // namespace ovenbird::operators::ovn
