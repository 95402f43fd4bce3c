#pragma once

#include "network/flows/flow.hpp"
#include "network/model/cluster_pods.hpp"
#include "preview/change.hpp"

namespace ovenbird::preview {

// What is before the change, and what is after it.
template <class T>
using Both = std::array<T, 2>;

// Pods of one workload that no rule tells apart, before or after.
struct PodClass {
  // One of them.
  Both<network::SelectedPod> pod;
  Both<const PodState*> state;
  std::vector<const PodState*> members;
  // A label or a port that counts has changed.
  bool has_changed = false;
};

// One side of a connection, in one family. All that it stands for gets the same verdicts.
struct End {
  enum class Kind : std::uint8_t { pods, node, node_ports, outside, name };
  static constexpr std::size_t kNoParent = SIZE_MAX;

  Kind kind = Kind::pods;
  IpAddress address;
  bool is_source = true;
  bool is_destination = true;
  std::size_t group = 0;
  std::size_t pod_class = 0;
  // Of a node, and of pods that are all on one.
  Symbol node;
  // A DNS name that only this end's pattern, and wider ones, match.
  std::string name;
  // Outside: the range around it, which speaks for it too where they fare alike.
  std::size_t parent = kNoParent;
  std::vector<std::size_t> children;
};

// What a preview names: a workload, a node, a range or a DNS name.
struct Group {
  std::string name;
  // What it counts towards in a summary, such as namespace/shop.
  std::string scope;
  std::vector<std::size_t> ends;
};

// Everything that a pod can talk to, in as few ends as give exact answers.
class Ends {
 public:
  Ends(const Change& change, const Settings& settings);

  std::vector<PodClass> classes;
  std::vector<End> all;
  std::vector<Group> groups;
  std::vector<std::size_t> names;  // The ends that are DNS names.

  // The classes that the selection has, by their numbers.
  void visit(const network::PodSelection& selection, bool is_after,
             FunctionRef<void(std::size_t)> visit) const;
  // The end that an end of a recorded flow belongs to.
  std::optional<std::size_t> find(const network::FlowEnd& end, bool is_source) const;
  // Whether it is from a pod to itself, or from a node to its own pod, as the kubelet's probes are. An end
  // can stand for many pods, and so cannot tell.
  bool is_beyond_policy(const network::Flow& flow) const;

 private:
  // A range that some rule names, or one of the cluster's own.
  struct Range {
    Subnet subnet;
    std::size_t parent = End::kNoParent;
    bool is_inside = false;
    std::optional<std::size_t> end;
  };

  void collect_terms(const ClusterState& state);
  void nest_ranges();
  std::size_t range_of(const IpAddress& address) const;
  void add_pods();
  void add_class(PodClass pods, const std::vector<IpAddress>& addresses);
  void add_nodes();
  void add_outside();
  std::size_t add(End end, const std::string& name, const std::string& scope);

  const Change& change_;
  const Settings& settings_;
  std::set<Symbol> label_keys_;
  std::set<network::DomainPattern> domains_;
  // Sorted, so that each comes after those around it.
  std::vector<Range> ranges_;
  std::map<std::string, std::size_t> group_numbers_;
  std::map<Symbol, std::vector<std::size_t>> classes_by_namespace_;
  // Of pods and nodes.
  std::map<IpAddress, std::size_t> by_address_;
};

}  // namespace ovenbird::preview
