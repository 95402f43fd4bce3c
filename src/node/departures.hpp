#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "node/reconciler.hpp"

namespace ovenbird::node {

// Keeps a sandbox's interface and its switch port from going at the same moment: ovn-controller 25.03 can
// abort when it finds both gone in one pass.
class Departures {
 public:
  // `forget` ends the sandbox with that veth, and so lets its port go.
  Departures(Loop& loop, Reconciler& reconciler, std::function<void(const std::string&)> forget)
      : loop_(loop), reconciler_(reconciler), forget_(std::move(forget)) {}

  // For a sandbox whose veth is gone. Its interface goes now, and the sandbox once ovn-controller has seen
  // that.
  void begin(network::Sandbox sandbox);
  bool is_leaving(const std::string& veth) const { return leaving_.contains(veth); }
  void on_forgotten(const std::string& veth) { leaving_.erase(veth); }

  // For the pods whose veths went while no agent ran. Their ports go first, as new pods may have the
  // addresses.
  void catch_up(std::vector<kube::Key> pods);

 private:
  bool is_plugged(const kube::Key& pod) const;
  Task<> await_release(std::string veth, kube::Key pod);
  Task<> await_removal(std::vector<kube::Key> pods);

  Loop& loop_;
  Reconciler& reconciler_;
  std::function<void(const std::string&)> forget_;
  std::set<std::string> leaving_;
};

}  // namespace ovenbird::node
