#pragma once

#include "kube/events.hpp"
#include "kube/leader.hpp"
#include "operators/committer.hpp"
#include "operators/queue.hpp"

namespace ovenbird::operators {

// Keeps the resources of one kind as their specs say. It takes them one at a time, so a pass sees all that
// earlier ones wrote.
class Controller {
 public:
  Controller(kube::Client& client, Cache& cache, KindDefinition definition, std::function<bool()> may_write);

 private:
  struct Subject {
    Subject(Cache& cache, std::function<void()> wake) : reader(cache, std::move(wake)) {}

    Cache::Reader reader;
    Committer::Accepted accepted;
    Backoff backoff{500ms, 60s};
    // Passes in quick succession that wrote to children, to back off from a fight with another writer.
    int streak = 0;
    Deadline last_write;
    std::optional<Deadline> woken_at;
  };

  void wake(const kube::Key& key);
  Task<> work();
  // These return when to run the next pass even without a change.
  Task<Deadline> visit(const kube::Key& key);
  Task<Deadline> reconcile(const Document& resource, Subject& subject);
  Task<> carry_out(const Document& resource, Plan& plan, Subject& subject);
  Task<> publish(const Document& resource, const Plan& plan, Timestamp now);

  Cache& cache_;
  KindDefinition definition_;
  Committer committer_;
  kube::EventRecorder events_;
  Queue queue_;
  Trigger queued_;
  std::map<kube::Key, Subject> subjects_;
  Counter passes_;
  Counter failures_;
  Gauge depth_;
  Gauge resources_;
  Timing delay_;
};

// Runs a controller for each kind while it leads. A candidate that stands by watches nothing.
void run_operator(const std::string& lease_name, const kube::LeaderOptions& options,
                  std::vector<KindDefinition> kinds);

}  // namespace ovenbird::operators
