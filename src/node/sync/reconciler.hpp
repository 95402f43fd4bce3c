#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "kube/events.hpp"
#include "kube/watch.hpp"
#include "kube/writer.hpp"
#include "network/engine/demanded_watches.hpp"
#include "network/zone.hpp"
#include "node/host/preflight.hpp"
#include "node/sync/cold_fill.hpp"
#include "node/sync/conntrack_flusher.hpp"
#include "node/sync/pending_writes.hpp"
#include "node/sync/pod_watches.hpp"
#include "node/workarounds/veth_name_reuse.hpp"
#include "ovsdb/database.hpp"

namespace ovenbird::node {

// Feeds the zone from the API, and carries its output to the three databases and back to the API.
class Reconciler {
 public:
  Reconciler(Loop& loop, const Options& options, const ResolvedConfig& resolved);

  network::Zone& zone() { return zone_; }
  kube::Client& client() { return client_; }
  const kube::Writer& writer() const { return writer_; }
  Barrier& barrier() { return barrier_; }
  VethNameReuse& name_reuse() { return name_reuse_; }
  const PodWatches& pod_watches() const { return pod_watches_; }
  const ovsdb::Database& northbound() const { return northbound_; }
  const ovsdb::Database& vswitch() const { return vswitch_; }

  // Compiles now what would otherwise be compiled on a later turn.
  void compile();
  // While this is on, nothing is removed from Open vSwitch. It has effect only before the first removal.
  void defer_ovs_pruning(bool on) { defers_ovs_pruning_ = on; }

  kube::EventRecorder& events() { return events_; }
  void warn_on_node(std::string_view reason, std::string_view message);

  // Brings the gauges of free addresses, and of how far each watch has come, up to date.
  void update_gauges() const;

  // Notified after each compile, each commit, and each change to Open vSwitch's database.
  Signal& progress() { return progress_; }

  // Called with what the Northbound database had before this process wrote to it.
  std::function<void(const ovsdb::Replica&)> on_first_northbound;

  // Why the zone is not in the databases, or nothing.
  std::string not_ready() const;
  // Why the databases may be behind the API server, or nothing.
  std::string lag() const;
  // Why the policies and EgressIPs that are known may be older than the pod or lack their peers, or nothing.
  std::string policy_watch_lag(const kube::Key& pod) const;
  // The same for what only pods on secondary networks need.
  std::string secondary_watch_error() const { return demanded_watches_.last_error(); }
  // Why no new pod can start although the API server is there, or nothing.
  std::string policy_watch_error() const;

 private:
  struct FeatureWatch {
    FeatureWatch(Reconciler& owner, const network::WatchSpec& its_spec);
    const network::WatchSpec& spec;
    kube::Watch watch;
  };

  // The watch on the node's own pods is always the first.
  const kube::Watch& pod_watch() const { return watches_.front().watch; }
  std::string watch_error(bool only_policies) const;
  network::Model::Sinks sinks();
  ovsdb::Database::Options database_options(std::string_view database, std::function<void()> on_change);
  ovsdb::Database::Options northbound_options();
  kube::WatchOptions watch_options(const network::WatchSpec& spec);
  void read_northbound();
  void read_vswitch();
  void report_refusal(std::string_view database, const std::string& owner, const std::string& reason);
  Task<> run();

  kube::Client client_;
  kube::EventRecorder events_;
  kube::Writer writer_;
  Trigger dirty_;
  Signal progress_;
  // When each of the node's pods became known.
  std::map<kube::Key, Deadline> arrivals_;
  bool defers_ovs_pruning_ = false;
  bool has_read_northbound_ = false;
  network::Zone zone_;
  ovsdb::Database northbound_;
  ovsdb::Database southbound_;
  ovsdb::Database vswitch_;
  PendingWrites pending_writes_{{&northbound_, &southbound_, &vswitch_}};
  Barrier barrier_{northbound_, vswitch_};
  ColdFill cold_fill_{northbound_, barrier_};
  VethNameReuse name_reuse_{zone_, vswitch_};
  ConntrackFlusher flusher_;
  std::list<FeatureWatch> watches_;
  PodWatches pod_watches_;
  network::DemandedWatches demanded_watches_{client_, zone_.engine,
                                             std::bind_front(&Reconciler::watch_options, this)};
};

// What every part of the agent works with.
struct AgentContext {
  Loop& loop_;
  const Options& options_;
  Reconciler& reconciler_;
  network::Zone& zone_ = reconciler_.zone();
};

}  // namespace ovenbird::node
