#pragma once

#include <chrono>
#include <string>

#include "base/process.hpp"
#include "operators/kit/options.hpp"

namespace ovenbird::operators::ovn {

// What depends on the cluster, and so is not in a resource's spec.
struct Settings {
  std::string ovn_image = "ghcr.io/c5c3/ovn:26.03.2";
  std::string backup_image = "ghcr.io/c5c3/backup-shifter:latest";
  std::string member_image = std::string("localhost/ovenbird:") + version();  // Ovenbird's own.
  std::string pull_policy = "IfNotPresent";                                   // Of those three.
  bool userspace = false;
  bool shared_switch = false;  // A new node's Open vSwitch belongs to the pod network.
  std::chrono::seconds certificate_lifetime = std::chrono::days(365);
};

// Runs the OVN operator until SIGTERM.
void run(const OperatorOptions& options, const Settings& settings);

}  // namespace ovenbird::operators::ovn
