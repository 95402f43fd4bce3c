#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/transport.hpp"
#include "kube/config.hpp"

namespace ovenbird::operators {

// What every operator's process takes.
struct ProcessOptions {
  kube::ConfigSource kube;
  std::string lease_namespace;  // That of the credentials when empty.
  std::chrono::seconds lease_duration{15};
  std::optional<SocketAddress> metrics_address;
};

}  // namespace ovenbird::operators
