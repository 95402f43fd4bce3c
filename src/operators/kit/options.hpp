#pragma once

#include "kube/leader.hpp"

namespace ovenbird::operators {

// What the command lines of both operators have.
struct OperatorOptions : kube::LeaderOptions {
  // Where the Secrets of target clusters are. Empty turns those off.
  std::string clusters_namespace = "c5c3-clusters";
  std::chrono::seconds abandon_after{300};
  std::optional<SocketAddress> webhook_address;
};

}  // namespace ovenbird::operators
