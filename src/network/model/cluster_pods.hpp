#pragma once

#include "network/model/model.hpp"

namespace ovenbird::network {

// A pod that has addresses, on this node or another, as selectors see it. It points into the tables.
struct SelectedPod {
  const kube::Key* key;
  // Null while the namespace is not known.
  const kube::Labels* namespace_labels;
  // Null for an orphan: a sandbox that still runs after its Pod was deleted by force.
  const PodTraits* traits;
  std::vector<IpAddress> addresses;
  bool is_local = false;
  // Set where it stands for an interface on a secondary network.
  std::optional<ovsdb::RowId> port;
  // Only from ClusterPods::named().
  Symbol node;

  bool is_orphan() const { return traits == nullptr; }
  bool is_in(const PodSelection& selection) const {
    return !is_orphan() && selection.has_namespace(key->name_space, namespace_labels) &&
           selection.pods.matches(traits->labels);
  }
  // An orphan's labels are gone, so any selection of its namespace may have had it.
  bool may_be_in(const PodSelection& selection) const {
    if (!is_orphan()) return is_in(selection);
    return namespace_labels == nullptr || selection.has_namespace(key->name_space, namespace_labels);
  }
};

// Some local pods, each with a number that changes whenever it does. As a table's value, this reruns its
// readers for those pods' changes and no others.
using PodVersions = std::vector<std::pair<kube::Key, std::uint64_t>>;

// The cluster's pods, for features that select them by labels.
class ClusterPods {
 public:
  explicit ClusterPods(Model& model);

  // A StatefulSet's pod that moves is on this node and on another for a moment, so there may be two. They
  // point to `key`.
  std::vector<SelectedPod> named(Inputs& in, const kube::Key& key) const;
  std::optional<SelectedPod> local(Inputs& in, const kube::Key& key) const;
  std::vector<SelectedPod> local_in(Inputs& in, const Symbol& name_space) const;
  PodVersions select_local(Inputs& in, const PodSelection& selection) const;
  std::vector<SelectedPod> local(const PodVersions& selected) const;
  const Source& local_keys() const { return local_; }

  // The keys of at least those pods that may be in the selection. It records no dependency.
  void visit(const PodSelection& selection, FunctionRef<void(const kube::Key&)> visit) const;

 private:
  struct LocalPod {
    kube::Key key;
    std::optional<PodTraits> traits;
    std::vector<IpAddress> addresses;
    std::uint64_t version = 0;
    bool operator==(const LocalPod& other) const {
      return traits == other.traits && addresses == other.addresses;
    }
  };

  const kube::Labels* labels_of(Inputs& in, const Symbol& name_space) const;
  bool is_credible(Inputs& in, const PeerPod& pod, const IpAddress& address) const;

  Model& model_;
  Symbol node_name_{model_.config.name};
  Stored<LocalPod> local_{model_.engine};
  std::uint64_t versions_ = 0;
  Source namespace_labels_{model_.engine};
  // The addresses in the statuses of each node's pods, sorted, and once for each pod.
  std::map<Symbol, std::vector<IpAddress>> running_;
  Source running_by_node_{model_.engine};
};

// Finds a table's values by the pods that their selection() picks. A changed value reruns only those pods.
template <class V>
class SelectorIndex : Source {
 public:
  SelectorIndex(Engine& engine, Table<V>& table, const ClusterPods& pods) : Source(engine), table_(table) {
    table.observe([this, &pods](const kube::Key&, const V* before, const V* after) {
      for (const V* side : {before, after}) {
        if (side != nullptr) pods.visit(side->selection(), [this](const kube::Key& pod) { changed(pod); });
      }
    });
  }

  // Those that the pod may be in, by name.
  std::vector<const V*> selecting(Inputs& in, const SelectedPod& pod) const {
    in.read(*this, *pod.key);
    std::vector<const V*> found;
    for (const auto& [key, value] : table_.peek()) {
      if (pod.may_be_in(value.selection())) found.push_back(&value);
    }
    return found;
  }

 private:
  const Table<V>& table_;
};

}  // namespace ovenbird::network
