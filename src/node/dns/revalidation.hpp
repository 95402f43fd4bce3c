#pragma once

#include "node/sync/reconciler.hpp"

namespace ovenbird::node {

// Tells when the datapath follows a barrier too. Its cached flows go on dropping an address for some time
// after ovn-controller has installed the flows that allow it.
class Revalidation : AgentContext {
 public:
  // `provoke` has to change a flow soon, which makes Open vSwitch start a round without its usual pause.
  Revalidation(const AgentContext& context, std::function<void()> provoke);

  // If not yet, it sees to it, and notifies the reconciler's progress() then.
  bool has_passed(std::int64_t barrier);

 private:
  Task<> run();
  Task<> await_rounds();

  std::function<void()> provoke_;
  std::int64_t passed_ = 0;
  Trigger work_{loop_};
  log::LastError last_error_{"waiting for Open vSwitch's revalidators"};
};

}  // namespace ovenbird::node
