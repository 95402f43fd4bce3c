#pragma once

#include "kube/events.hpp"
#include "operators/kit/committer.hpp"
#include "operators/kit/pass.hpp"
#include "operators/kit/queue.hpp"

namespace ovenbird::operators {

// Keeps the resources of one kind as their specs say. It takes those of one cluster one at a time, so a pass
// sees all that earlier ones wrote there, and a cluster that hangs holds up no other.
class Controller {
 public:
  // A deleted resource waits for `abandon_after` on a target that is missing.
  Controller(Clusters& clusters, const KindDefinition& definition, std::chrono::seconds abandon_after,
             std::function<bool()> may_write);

 private:
  struct Subject {
    Subject(Clusters& clusters, std::function<void()> wake) : readers(clusters, std::move(wake)) {}

    ClusterReaders readers;
    std::string target;  // Only the lane of this cluster visits it.
    std::optional<Timestamp> target_missed_at;
    Committer::Accepted accepted;
    Backoff backoff{500ms, 60s};
    // Passes in quick succession that wrote to children, to back off from a fight with another writer.
    int streak = 0;
    Deadline last_write;
    std::optional<Deadline> woken_at;
  };

  struct Lane {
    explicit Lane(Loop& loop) : queued(loop) {}

    Queue queue;
    Trigger queued;
    bool is_visiting = false;
  };

  void wake(const kube::Key& key);
  void enqueue(const kube::Key& key, Deadline due);
  void update_gauges();
  Task<> work(std::string target);
  // These return when to run the next pass even without a change.
  Task<Deadline> visit(const kube::Key& key, const std::string& target);
  Task<Deadline> reconcile(const Document& resource, Subject& subject);
  // True if it wrote anything.
  Task<bool> carry_out(const Document& resource, Plan& plan, Subject& subject);
  Task<> publish(const Document& resource, const Plan& plan, bool wrote, Timestamp now);

  Clusters& clusters_;
  Loop& loop_;
  const KindDefinition& definition_;
  std::chrono::seconds abandon_after_;
  Committer committer_;
  kube::EventRecorder events_;
  std::map<std::string, Lane> lanes_;  // By cluster, while they have work.
  std::map<kube::Key, Subject> subjects_;
  Counter passes_;
  Counter failures_;
  Gauge depth_;
  Gauge resources_;
  Timing delay_;
};

}  // namespace ovenbird::operators
