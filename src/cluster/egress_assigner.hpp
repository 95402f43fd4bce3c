#pragma once

#include <map>
#include <set>

#include "cluster/reachability.hpp"
#include "kube/events.hpp"
#include "kube/lease.hpp"
#include "kube/watch.hpp"

namespace ovenbird::cluster {

// Assigns egress IPs to nodes in the objects' status. A standby replica only moves addresses off a node that
// is down, since that may be the leader's and its Lease takes long to expire. Each write carries its
// resourceVersion, so the two cannot overwrite each other.
class EgressAssigner {
 public:
  EgressAssigner(kube::Client& client, kube::EventRecorder& events, const kube::Lease& lease,
                 const network::AddressPlan& plan, const network::ProbeConfig& probes);

  // Looks at every object again.
  void review() { work_.pull(); }
  // Why it cannot work, or nothing.
  std::string last_error() const;

 private:
  struct Write {
    kube::Key key;
    std::string replaces;
    json::object status;
    std::vector<std::string> leaves;
    std::string summary;
    kube::Reference reference;
    // One Event each.
    std::vector<std::string> moves;
  };

  void on_object(const network::EgressIp* before, const network::EgressIp* after);
  void count_moves(const network::EgressIp* before, const network::EgressIp* after);
  ProbeState reach_of(const network::Node& node) const;
  void choose_hosts();
  std::vector<Write> decide();
  void note_failures();
  bool gets_more_time(const network::EgressIp& object, const network::Node& holder);
  Write prepare(const EgressDecision& decision, std::vector<std::string> leaves) const;
  std::string cause_of_leaving(const network::EgressIp::Item& item) const;
  std::vector<std::string> dead_holders(const network::EgressIp& object) const;
  Task<> run();
  Task<bool> write(Write change);

  kube::Client& client_;
  kube::EventRecorder& events_;
  const kube::Lease& lease_;
  const network::AddressPlan& plan_;
  Trigger work_;
  Reachability reachability_;
  kube::Store<network::Node> nodes_;
  kube::Store<network::EgressIp> objects_;
  kube::Watch node_watch_;
  kube::Watch object_watch_;
  std::map<IpAddress, Deadline> resting_until_;
  // The version of each object that is known to be outdated, until the watch brings the next.
  std::map<kube::Key, std::string> replaced_;
  // The objects that this standby has moved off each node. If the leader moves one back, that stands.
  std::map<std::string, std::set<kube::Key>> rescued_;
  // Kept for the Event, since an address is unassigned for a moment during a move.
  struct LastHolder {
    std::string node;
    // Why it lost the address, once it has.
    std::string cause;
  };
  std::map<kube::Key, std::map<IpAddress, LastHolder>> last_holders_;
  // Since when an assigned node has been failing, by node and object.
  std::map<std::pair<std::string, kube::Key>, Deadline> failing_since_;
  Deadline next_failover_ = kNever;
  Counter moves_{"ovenbird_egress_moves_total", "Egress IPs that went from one node to another.", {}};
  Gauge unheld_{
      "ovenbird_egress_objects_without_address", "EgressIP objects of which no node holds an address.", {}};
  log::LastError last_error_{"writing the status of an EgressIP"};
};

}  // namespace ovenbird::cluster
