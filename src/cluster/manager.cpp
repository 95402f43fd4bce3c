#include "cluster/manager.hpp"

#include "base/process.hpp"
#include "cluster/allocator.hpp"
#include "cluster/egress_assigner.hpp"
#include "cluster/ignored_kinds.hpp"
#include "cluster/networks/network_controller.hpp"
#include "cluster/networks/protection.hpp"
#include "cluster/node_controller.hpp"
#include "cluster/policy_status_writer.hpp"
#include "kube/events.hpp"
#include "kube/watch.hpp"
#include "kube/writer.hpp"
#include "network/api/annotations.hpp"

namespace ovenbird::cluster {
namespace {

using network::Node;

constexpr const char* kName = "ovenbird-cluster-manager";
// Events expire, so those about a problem that lasts are recorded again.
constexpr auto kReviewInterval = 15min;

class Manager {
 public:
  Manager(kube::Leader& leader, const Options& options)
      : client_(leader.client),
        lease_(leader.lease),
        events_(client_, kName, host_name()),
        plan_(options.plan),
        writer_(client_, {.subject = "writing annotations", .may_write = [this] { return lease_.held(); }}),
        egress_(client_, events_, lease_, options.plan, options.probes),
        work_(leader.loop),
        allocator_(options.plan),
        nodes_([this](const Node* before, const Node* after) { on_node(before, after); },
               [this] { review(); }),
        node_controller_(client_, nodes_, {leader.key.name_space, options.scaled_deployment}) {}

  // A candidate that stands by is ready too.
  std::string not_ready() const {
    if (watch_ && !watch_->last_error().empty()) return watch_->last_error();
    return lease_.last_error().empty() ? egress_.last_error() : lease_.last_error();
  }

  void lead() {
    egress_.review();
    // A new watch, because subnets must never be allocated from data read before this process led.
    watch_.emplace(client_, kube::kNodes, nodes_);
    statuses_.emplace(client_, events_, lease_, nodes_);
    ignored_.emplace(client_, events_);
    networks_.emplace(client_, events_, lease_, plan_, nodes_);
    client_.loop().spawn(allocate());
  }

 private:
  void on_node(const Node* before, const Node* after) {
    if (before != nullptr && (after == nullptr || after->uid != before->uid)) {
      allocator_.release(before->key.name);
      writer_.annotate(before->reference(), {});
    }
    networks_->on_node(kube::key_of(before, after), after);
    if (after != nullptr) dirty_.insert(after->key);
    const auto failures = [](const Node* node) { return node != nullptr ? node->policy_failures : Symbol(); };
    if (failures(before) != failures(after)) statuses_->review();
    // Any change may have freed what they wait for.
    dirty_.merge(waiting_);
    node_controller_.on_change();
    work_.pull();
  }

  void review() {
    for (const auto& [key, node] : nodes_.all()) dirty_.insert(key);
    egress_.review();
    statuses_->review();
    ignored_->review();
    networks_->review();
    node_controller_.on_change();
    work_.pull();
  }

  Task<> allocate() {
    Deadline review_at = after(kReviewInterval);
    for (;;) {
      co_await work_.wait(review_at);
      if (Clock::now() >= review_at) {
        review_at = after(kReviewInterval);
        review();
      }
      std::vector<const Node*> changed;
      for (const kube::Key& key : std::exchange(dirty_, {})) {
        waiting_.erase(key);
        if (const Node* node = nodes_.find(key)) changed.push_back(node);
      }
      for (const Allocator::Decision& decision : allocator_.assign(std::move(changed))) carry_out(decision);
      waiting_nodes_.set(waiting_.size());
    }
  }

  void carry_out(const Allocator::Decision& decision) {
    const kube::Reference node = decision.node->reference();
    const auto& allocation = decision.to_write;
    writer_.annotate(node, allocation ? network::allocation_annotations(*decision.node, *allocation)
                                      : kube::Annotations());
    if (allocation)
      log::info("Node {} gets the id {} and {}", node.key.name, allocation->id,
                join(allocation->subnets, " and "));
    if (!decision.reason.empty()) events_.warn(node, decision.reason, decision.message);
    if (decision.is_waiting) waiting_.insert(node.key);
  }

  kube::Client& client_;
  const kube::Lease& lease_;
  kube::EventRecorder events_;
  const network::AddressPlan& plan_;
  kube::Writer writer_;
  EgressAssigner egress_;
  Trigger work_;
  Allocator allocator_;
  kube::Store<Node> nodes_;
  NodeController node_controller_;
  std::optional<kube::Watch> watch_;
  std::optional<PolicyStatusWriter> statuses_;
  std::optional<IgnoredKinds> ignored_;
  std::optional<NetworkController> networks_;
  std::set<kube::Key> dirty_;
  std::set<kube::Key> waiting_;
  Gauge waiting_nodes_{"ovenbird_nodes_waiting", "Nodes for which no subnet or id is left.", {}};
};

Task<> release_networks_and_stop(kube::Leader& leader) {
  co_await remove_protection(leader.client);
  log::info("the networks can be deleted without a cluster manager");
  leader.loop.stop();
}

}  // namespace

void release_networks(const kube::LeaderOptions& options) {
  kube::Leader leader(kName, options);
  leader.run([&] { leader.loop.spawn(release_networks_and_stop(leader)); },
             [&] { return leader.lease.last_error(); });
}

void run(const Options& options) {
  options.plan.validate();
  kube::Leader leader(kName, options);
  Manager manager(leader, options);
  leader.run([&] { manager.lead(); }, [&] { return manager.not_ready(); });
}

}  // namespace ovenbird::cluster
