#pragma once

#include "inspect/session.hpp"

namespace ovenbird::inspect {

struct CheckOptions {
  std::vector<std::string> nodes;  // By default the first few that are Ready.
  std::optional<SocketAddress> external;
  std::optional<IpAddress> egress_ip;
  std::uint16_t port = 0;  // By default a random one.
};

// The self-test. Returns the exit status.
int run_check(const CommonOptions& common, const CheckOptions& options);

}  // namespace ovenbird::inspect
