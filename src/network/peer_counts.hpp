#pragma once

#include <map>
#include <set>

#include "kube/store.hpp"
#include "network/peer_sets.hpp"

namespace ovenbird::network {

// How many pods the policies' selectors pick, known before any of them is put into an address set. The counts
// are rounded up, so that few changes have a namespace judged again.
class PeerCounts {
 public:
  struct Count {
    std::size_t pods = 0;
    // For a query with a port: how many numbers its name stands for.
    std::size_t numbers = 0;

    bool operator==(const Count&) const = default;
  };

  PeerCounts(const kube::Store<Namespace>& namespaces, const kube::Store<Pod>& pods,
             const kube::Store<RemotePod>& remote_pods)
      : namespaces_(namespaces), pods_(pods), remote_pods_(remote_pods) {}

  // Replaces what a namespace has counted. No query has `within`.
  void follow(const Symbol& name_space, const std::set<PeerQuery>& queries);
  // Of a query that is followed.
  Count of(const PeerQuery& query) const { return tallies_.at(query).rounded(query); }

  // Call these for each change to a store. They add to `dirty` the namespaces whose counts have changed.
  void on_pod(const Pod* before, const Pod* after, std::set<Symbol>& dirty);
  void on_pod(const RemotePod* before, const RemotePod* after, std::set<Symbol>& dirty);
  void on_namespace(const Namespace* before, const Namespace* after, std::set<Symbol>& dirty);

 private:
  struct Tally {
    std::set<Symbol> by;
    std::ptrdiff_t pods = 0;
    PortNumbers port_numbers;
    // How many it lists, or nothing since that may have changed.
    mutable std::optional<std::size_t> numbers = 0;

    void add(const PeerQuery& query, const Symbol& name_space, const PodTraits& pod, int change);
    Count rounded(const PeerQuery& query) const;
  };
  using Tallies = std::map<PeerQuery, Tally>;

  void on_traits(const Symbol& name_space, const PodTraits* before, const PodTraits* after,
                 std::set<Symbol>& dirty);
  void add_namespace(const Symbol& name, const PeerQuery& query, Tally& tally, int change) const;

  const kube::Store<Namespace>& namespaces_;
  const kube::Store<Pod>& pods_;
  const kube::Store<RemotePod>& remote_pods_;
  Tallies tallies_;
  std::map<Symbol, std::set<PeerQuery>> by_namespace_;
};

}  // namespace ovenbird::network
