#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// Removes a sandbox's interface and its switch port one after the other, since ovn-controller can abort when
// both are gone in one pass. Needed with OVN 25.03; no fixed release is known.
class PortRemovals {
 public:
  // `remove_sandbox` ends the sandbox with that veth, and so lets its port go.
  PortRemovals(Loop& loop, Reconciler& reconciler, std::function<void(const std::string&)> remove_sandbox)
      : loop_(loop), reconciler_(reconciler), remove_sandbox_(std::move(remove_sandbox)) {}

  // For a sandbox whose veth is gone. Its interface goes now, and the sandbox once ovn-controller has seen
  // that.
  void begin(network::Sandbox sandbox);
  bool is_pending(const std::string& veth) const { return pending_.contains(veth); }
  void on_sandbox_removed(const std::string& veth) { pending_.erase(veth); }

  // For veths that vanished while no agent ran. Their switch ports go first, as new pods may have the
  // addresses.
  void catch_up(std::vector<network::Sandbox> sandboxes);

 private:
  bool is_plugged(const network::Sandbox& sandbox) const;
  Task<> await_release(network::Sandbox sandbox);
  Task<> await_removal(std::vector<network::Sandbox> sandboxes);

  Loop& loop_;
  Reconciler& reconciler_;
  std::function<void(const std::string&)> remove_sandbox_;
  std::set<std::string> pending_;
};

}  // namespace ovenbird::node
