#pragma once

#include <optional>

#include "base/loop.hpp"
#include "base/timestamp.hpp"
#include "kube/config.hpp"

namespace ovenbird::kube {

struct Identity {
  std::string token;
  Pem certificate;
  Pem key;
};

// What to present to the API server right now: follows a rotated token file, and runs an exec plugin when its
// last answer has expired.
class Credentials {
 public:
  Credentials(Loop& loop, const Config& config) : loop_(loop), config_(config), plugin_done_(loop) {}

  Task<Identity> current();
  // The server refused what current() gave.
  void invalidate() { from_plugin_.reset(); }

 private:
  Task<> run_plugin();

  Loop& loop_;
  const Config& config_;
  std::optional<Identity> from_plugin_;
  Timestamp expiry_;
  bool plugin_running_ = false;
  Signal plugin_done_;
};

}  // namespace ovenbird::kube
