#pragma once

#include <string>

#include "network/views.hpp"

namespace ovenbird::network {

// The addresses that a pod holds.
struct Lease {
  std::string pod_uid;  // The runtime's.
  PodAddresses held;

  bool operator==(const Lease&) const = default;
};

// One attachment that a runtime has asked for with ADD, and not yet ended.
struct Sandbox {
  std::string veth;
  std::string network;
  std::string container_id;
  std::string interface;
  kube::Key pod;
  Lease lease;
  // False before its veth pair is made and after it is gone. The addresses are held all the same.
  bool has_veth = true;

  bool operator==(const Sandbox&) const = default;
};

}  // namespace ovenbird::network
