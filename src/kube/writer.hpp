#pragma once

#include <map>
#include <set>

#include "base/log.hpp"
#include "kube/client.hpp"
#include "kube/write.hpp"

namespace ovenbird::kube {

// Carries out writes in the background, and keeps trying. It drops one that finds its object changed, gone or
// already there, since the caller's watch is about to show that.
class Writer {
 public:
  struct Options {
    std::string subject;  // For the log.
    int requests_at_once = 1;
    // Nothing is written while this says no.
    std::function<bool()> may_write;
    // Called with the name of a write whose error() has changed.
    std::function<void(const std::string&)> on_error;
  };

  Writer(Client& client, Options options);

  // As WriteSink.
  void set(const std::string& name, std::optional<Write> write);

  // Sets annotations through the status subresource, so that a role needs no right to change a spec. Another
  // object that has taken the name is never touched. Without annotations, it cancels the pending ones.
  void annotate(const Reference& object, const Annotations& annotations);

  // Why the pending write has failed last, or nothing.
  std::string error(const std::string& name) const;

 private:
  struct Pending {
    Write write;
    Deadline due = Clock::now();
    Backoff backoff{200ms, 10s};
    std::string error;
  };

  Task<> run();
  // Returns why it has to be tried again, or nothing.
  Task<std::string> attempt(Write write);
  void settle(const std::string& name, const Write& sent, const std::string& error);

  Client& client_;
  Options options_;
  std::map<std::string, Pending> pending_;
  // Those that are not being sent.
  std::set<std::pair<Deadline, std::string>> queue_;
  std::set<std::string> sending_;
  Signal queued_;
  log::LastError last_error_;
};

}  // namespace ovenbird::kube
