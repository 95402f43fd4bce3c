#pragma once

#include "network/policy/peer_sets.hpp"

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

  using Lookup = FunctionRef<Count(const PeerQuery&)>;

  // To 8, 12, 16, 24, 32, 48 and so on.
  static std::size_t round_up(std::size_t count);

  explicit PeerCounts(Model& model);

  // The count is kept up to date for as long as some owner reads it. It ignores the query's `within`.
  Count of(Inputs& in, const PeerQuery& query);
  // How many pods the cluster's nodes have room for. To count those that run, it would have to watch them
  // all.
  std::size_t pod_capacity(Inputs& in) const { return rounded_capacity_.get(in); }

 private:
  struct Tally {
    std::ptrdiff_t pods = 0;
    PortNumbers port_numbers;
    // How many it lists, or nothing since that may have changed.
    mutable std::optional<std::size_t> numbers = 0;

    void add(const PeerQuery& query, const Symbol& name_space, const PodTraits& pod, int change);
    Count rounded(const PeerQuery& query) const;
  };

  void on_pod(const Symbol& name_space, const PodTraits* before, const PodTraits* after);
  void on_namespace(const Symbol& name, const Namespace* before, const Namespace* after);
  void add_namespace(const Symbol& name, const PeerQuery& query, Tally& tally, int change) const;

  Model& model_;
  std::size_t pod_capacity_ = 0;
  Value<std::size_t> rounded_capacity_{model_.engine};
  Topics<PeerQuery, Tally> tallies_;
};

}  // namespace ovenbird::network
