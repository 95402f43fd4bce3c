#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/loop.hpp"
#include "operators/cluster_reader.hpp"

namespace ovenbird::operators {

// Asks a URL for as long as it lives: every 30 s while it is healthy, and sooner while it is not.
class HealthCheck {
 public:
  // `changed` is called when the answer differs from the last.
  HealthCheck(Loop& loop, std::string url, std::function<void()> changed);
  HealthCheck(const HealthCheck&) = delete;
  ~HealthCheck();

  const std::string& url() const;
  Health latest() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace ovenbird::operators
