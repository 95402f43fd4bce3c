#pragma once

#include "base/metrics.hpp"
#include "base/transport.hpp"
#include "kube/lease.hpp"

namespace ovenbird::kube {

struct LeaderOptions {
  ConfigSource kube;
  std::string lease_namespace;  // That of the credentials when empty.
  std::chrono::seconds lease_duration{15};
  std::optional<SocketAddress> metrics_address;
};

// One of several replicas of a program, of which only the holder of the Lease `name` leads.
struct Leader {
  Leader(const std::string& name, const LeaderOptions& options);

  // Until SIGTERM. Losing the Lease is an Error, so that no process acts on what it read before another led.
  void run(std::function<void()> on_elected, std::function<std::string()> not_ready);

  Loop loop;
  Client client;
  const Key key;
  Lease lease;

 private:
  Task<> lead(std::function<void()> on_elected);
  Task<> step_down();

  std::optional<SocketAddress> metrics_address_;
  Gauge is_leader_{"ovenbird_leader", "1 in the process that holds the Lease.", {}};
  bool stepping_down_ = false;
};

}  // namespace ovenbird::kube
