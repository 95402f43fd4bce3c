#pragma once

#include <string>

#include "base/log.hpp"
#include "kube/client.hpp"
#include "kube/object.hpp"

namespace ovenbird::kube {

// Leader election on a coordination.k8s.io Lease. Expiry is judged by how long the Lease has stood unchanged
// on our own clock, so the candidates' clocks need not agree.
class Lease {
 public:
  Lease(Client& client, Key key, std::string identity, std::chrono::seconds duration);

  // Returns once the Lease is ours.
  Task<> acquire();
  // Renews it, and returns once it is lost or released.
  Task<> keep();
  // Lets the next candidate take over at once.
  Task<> release();

  // Turns false a third of the duration before another candidate may take over, even if the process was
  // paused meanwhile. Check it before each write.
  bool held() const { return Clock::now() < held_until_; }
  const std::string& last_error() const { return last_error_.cause(); }

 private:
  Task<> try_to_hold();
  Task<> read();
  Task<> write(std::string holder);
  bool is_free();

  Client& client_;
  Key key_;
  std::string identity_;
  Duration duration_;
  json::object object_;  // As last seen; empty when there is none.
  Deadline unchanged_since_;
  Deadline held_until_;
  bool released_ = false;
  log::LastError last_error_;
};

}  // namespace ovenbird::kube
