#pragma once

#include <functional>
#include <map>
#include <set>

#include "host/conntrack.hpp"
#include "network/egress.hpp"
#include "network/subject.hpp"

namespace ovenbird::network {

// Which pod goes with which EgressIP object, and so which objects have rows on this node: those with a pod or
// an address here.
class EgressRoutes {
 public:
  using Forget = std::function<void(const host::FlowPattern&)>;

  EgressRoutes(const kube::Store<EgressIp>& objects, const kube::Store<Node>& nodes, Forget forget)
      : objects_(objects), nodes_(nodes), forget_(std::move(forget)) {}

  void mark(const std::string& object) { dirty_.insert(object); }
  void mark_held_by(const std::string& node);
  void mark_all();

  // This node does not answer for these, whatever the objects say.
  void set_doubted(std::set<IpAddress> addresses);
  // The addresses that the objects give to this node.
  std::set<IpAddress> claims() const;

  // Puts the pods of that name, of which there may be none, into the set of the first object that selects
  // them, in each family that it lists. With `is_running`, the one on this node may have flows already.
  void place(const Site& site, const kube::Key& key, const std::vector<Subject>& subjects, bool is_running,
             ovsdb::Rows& rows, HostEgress& host);
  std::vector<const EgressIp*> objects_of(const Subject& subject, Family family) const;
  bool is_placed(const kube::Key& key) const { return placed_.contains(key); }

  // Puts out the objects that have changed.
  void flush(const Site& site, FunctionRef<void(ovsdb::Rows, HostEgress)> output);

 private:
  struct Placement {
    Symbol object;
    bool is_local;
    Family family;
    auto operator<=>(const Placement&) const = default;
  };

  void count(const std::set<Placement>& placements, int change);

  const kube::Store<EgressIp>& objects_;
  const kube::Store<Node>& nodes_;
  Forget forget_;
  std::set<IpAddress> doubted_;
  std::set<std::string> dirty_;
  std::map<kube::Key, std::set<Placement>> placed_;
  std::map<Symbol, int> local_pods_;
  std::map<std::string, IpAddress> claims_;
};

}  // namespace ovenbird::network
