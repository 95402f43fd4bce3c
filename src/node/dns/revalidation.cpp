#include "node/dns/revalidation.hpp"

#include "host/control_socket.hpp"

namespace ovenbird::node {

Revalidation::Revalidation(const AgentContext& context, std::function<void()> provoke)
    : AgentContext(context), provoke_(std::move(provoke)) {
  loop_.spawn(run());
}

bool Revalidation::has_passed(std::int64_t barrier) {
  if (barrier > passed_ && reconciler_.barrier().passed(barrier)) work_.pull();
  return barrier <= passed_;
}

Task<> Revalidation::run() {
  for (;;) {
    co_await work_.wait();
    const std::int64_t installed = reconciler_.barrier().installed();
    if (installed <= passed_) continue;
    co_await await_rounds();
    passed_ = installed;
    reconciler_.progress().notify();
  }
}

// Two, since the first may have begun before the change. If Open vSwitch will not say, DNS has to go on.
Task<> Revalidation::await_rounds() {
  const auto connection = std::make_shared<ovsdb::Connection>(loop_, 1s);
  const ovsdb::Connection::Reader ignore = [](std::string_view) {};
  try {
    co_await connection->open(host::control_socket(options_.ovs_run_dir, "ovs-vswitchd"));
    for (int round = 0; round < 2; ++round) {
      provoke_();
      co_await connection->call("revalidator/wait", "[]", ignore);
    }
    last_error_.clear();
  } catch (const Error& error) {
    last_error_.report(error.what());
  }
  connection->close("done");
}

}  // namespace ovenbird::node
