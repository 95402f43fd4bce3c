#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "host/conntrack.hpp"
#include "kube/store.hpp"
#include "network/address_book.hpp"
#include "network/entries.hpp"
#include "network/guards.hpp"
#include "network/service_budget.hpp"
#include "network/udp_paths.hpp"
#include "network/vswitch.hpp"

namespace ovenbird::network {

// One node's zone as a function of its inputs. A change to an input marks the owners that depend on it, and
// compile() runs their translators again. It does no I/O and reads no clock.
class Zone {
 public:
  struct Outputs {
    // There is something to compile.
    std::function<void()> on_dirty;
    // The API shows a pod of this name for the first time, or anew, or no longer.
    std::function<void(const kube::Key&, bool exists)> on_pod;
    // Each of these replaces what the owner had before.
    std::function<void(ovsdb::Rows)> northbound;
    std::function<void(ovsdb::Rows)> southbound;
    std::function<void(ovsdb::Rows)> vswitch;
    // The annotations that the object lacks; none when it has them all, or is gone.
    std::function<void(const kube::Reference&, const kube::Annotations&)> annotate;
    std::function<void(const kube::Reference&, std::string_view reason, std::string_view message)> warn;
    // Such flows are stale once the rows so far are in force.
    std::function<void(const host::FlowPattern&)> forget;
  };

  Zone(NodeConfig config, host::Uplink uplink, Outputs outputs);

  // Inputs. The pods are those of this node.
  kube::Store<Node> nodes;
  kube::Store<Pod> pods;
  kube::Store<Service> services;
  kube::Store<EndpointSlice> slices;
  kube::Store<ServiceCidr> service_cidrs;
  Guards& guards() { return guards_; }
  void set_uplink(host::Uplink uplink);
  void set_vswitch(VSwitchFacts facts);
  // Where this node cannot hold an egress IP now.
  void set_unreachable_networks(std::vector<Subnet> networks);
  // How the Northbound database translated UDP before this process wrote to it.
  void set_earlier_udp_paths(std::set<UdpPath> paths);
  // Their new connections are dropped.
  void set_pods_at_connection_limit(std::set<kube::Key> keys);
  void set_next_cfg(std::int64_t number);
  void put_sandbox(Sandbox sandbox);
  void erase_sandbox(const kube::Key& pod);

  void compile();

  // The order in which owners' rows go in when they cannot all at once: a pod's port comes after what guards
  // it.
  static int rank_of(const std::string& owner);

  const NodeConfig& config() const { return config_; }
  const host::Uplink& uplink() const { return uplink_; }
  const AddressBook& addresses() const { return addresses_; }

  // Null until every input has arrived, and with it every owner's output. Then it stays, as it last was, even
  // if the Node is deleted: the pods that run here keep their network.
  const Site* site() const { return site_ ? &*site_ : nullptr; }
  // Every node finds the same problems in the cluster's objects, and one of them gives the Events.
  bool is_reporter() const;
  // Why there is no site yet.
  std::string waiting_for() const;

  const std::map<std::string, HostNeeds>& host_needs() const { return host_needs_; }
  // Every owner's entries. Where two claim the same one, the first by name has it.
  std::vector<const Entry*> entries() const;
  HostEgress host_egress() const;
  std::set<host::EgressAddress> held_egress_ips() const;
  // Rises when the site or host_needs() change.
  std::uint64_t host_revision() const { return host_revision_; }

 private:
  void mark(std::set<kube::Key>& dirty, const kube::Key& key);
  void mark_self();
  void on_pod(const Pod* before, const Pod* after);
  void on_slice(const EndpointSlice* before, const EndpointSlice* after);
  template <class View>
  void on_annotated(std::set<kube::Key>& dirty, const View* before, const View* after);

  bool synced() const;
  std::string allocation_problem(const Node& node) const;
  void compile_self();
  void update_site(const Node* self, host::Uplink uplink, std::vector<Subnet> service_ranges);
  void compile_peer(const kube::Key& key);
  void compile_sandbox(const kube::Key& key);
  void compile_pod(const kube::Key& key);
  void compile_service(const kube::Key& key);
  void compile_pods_and_services();
  // The flows that it gets, or nothing while that waits for the rest of its namespace.
  std::optional<std::size_t> claim(const ServiceBudget::Claimant& who, const Symbol& created,
                                   FlowDemand demand);
  void set_host_needs(const std::string& owner, HostNeeds needs);
  void forget(const host::FlowPattern& pattern) const;

  NodeConfig config_;
  Outputs outputs_;
  host::Uplink uplink_;
  std::optional<VSwitchFacts> vswitch_;
  std::int64_t next_cfg_ = 0;
  AddressBook addresses_;
  Guards guards_;
  std::map<kube::Key, std::set<std::string>> slices_by_service_;

  bool self_dirty_ = true;
  std::set<kube::Key> dirty_nodes_;
  std::set<kube::Key> dirty_sandboxes_;
  std::set<kube::Key> dirty_pods_;
  std::set<kube::Key> dirty_services_;

  std::optional<Site> site_;
  std::map<std::string, HostNeeds> host_needs_;
  std::uint64_t host_revision_ = 0;
  UdpPaths udp_paths_;
  std::set<UdpPath> earlier_udp_paths_;
  ServiceBudget budget_{config_.limits.namespace_services()};
  std::vector<Subnet> unreachable_networks_;
  std::set<kube::Key> at_connection_limit_;
  // False during the first compile, whose output is news only to this process.
  bool running_ = false;
};

}  // namespace ovenbird::network
