#pragma once

#include <functional>
#include <set>

#include "network/address_book.hpp"
#include "network/egress_routes.hpp"
#include "network/peer_counts.hpp"
#include "network/policy_limits.hpp"
#include "network/remote_addresses.hpp"

namespace ovenbird::network {

// The part of a zone that follows from selectors: NetworkPolicy and EgressIP. A namespace owns the rows of
// its policies, and each pod of the cluster its own addresses in the sets that select it.
class Guards {
 public:
  struct Outputs {
    std::function<void()> on_dirty;
    std::function<void()> on_synced;
    // Replaces what the owner had before.
    std::function<void(ovsdb::Rows, HostEgress)> replace;
    EgressRoutes::Forget forget;
    std::function<void(const kube::Reference&, std::string_view reason, std::string_view message)> warn;
  };

  Guards(const NodeConfig& config, const kube::Store<Node>& nodes, const kube::Store<Pod>& pods,
         const AddressBook& addresses, Outputs outputs);

  kube::Store<Namespace> namespaces;
  kube::Store<RemotePod> remote_pods;
  kube::Store<NetworkPolicy> policies;
  kube::Store<EgressIp> egress_ips;
  // See EgressRoutes.
  void set_doubted(std::set<IpAddress> addresses);
  std::set<IpAddress> claims() const { return egress_.claims(); }

  // The owners whose rows the database refuses. Others' rows then close what theirs were to guard.
  void set_refused(std::set<std::string> owners);
  // Whether this node gives the Events that every node would.
  void set_reporter(bool is_reporter);

  // The zone's own inputs have changed.
  void on_pod(const Pod* before, const Pod* after) { peer_counts_.on_pod(before, after, dirty_namespaces_); }
  void on_pod(const kube::Key& key);
  void on_node(const std::string& name);
  void on_site();

  bool synced() const;
  void compile(const Site& site);

  static std::string owner_of_pod(const kube::Key& key) { return "Selected/" + key.str(); }
  static std::string owner_of_policies(const Symbol& name_space) { return "Policies/" + name_space.str(); }
  static bool stands_in_for_refused(const std::string& owner) { return owner.starts_with("Refused/"); }
  // Those of the rows that guard this pod of the node's.
  std::vector<std::string> owners_guarding(const kube::Key& key) const;
  // Whether a policy or an EgressIP object selects this pod of the node's.
  bool is_guarded(const kube::Key& key) const;
  // Why that cannot be told yet, or nothing.
  std::string undecided(const kube::Key& key) const;

 private:
  void on_namespace(const Symbol& name);
  void on_egress_ip(const EgressIp* before, const EgressIp* after);
  void mark_local_namespaces();
  void mark_pods(const Symbol& name_space, const kube::Selector& labels = {});
  void mark_pods(const PodSelection& selection);

  const kube::Labels* labels_of(const Symbol& name_space) const;
  std::set<kube::Key> local_keys(const Symbol& name_space) const;
  std::optional<Subject> local_subject(const kube::Key& key) const;
  void compile_namespace(const Site& site, const Symbol& name);
  void report(const std::vector<const NetworkPolicy*>& own, const PolicyAdmission& admission) const;
  void compile_refused(const Site& site, const Symbol& name, const std::vector<Subject>& pods,
                       const PolicyAdmission& admission) const;
  void compile_pod(const Site& site, const kube::Key& key);

  const NodeConfig& config_;
  const kube::Store<Pod>& pods_;
  const AddressBook& addresses_;
  Outputs outputs_;
  RemoteAddresses remote_addresses_;
  PeerCounts peer_counts_;
  PeerSets peers_;
  EgressRoutes egress_;
  std::set<std::string> refused_;
  bool is_reporter_ = false;
  std::set<Symbol> dirty_namespaces_;
  std::set<kube::Key> dirty_pods_;
};

}  // namespace ovenbird::network
