#pragma once

#include "network/policy/acl_rows.hpp"
#include "network/policy/domain_sets.hpp"
#include "network/policy/peer_counts.hpp"

namespace ovenbird::network {

// What lowering and the limits have to know of the cluster.
struct PeerLookup {
  std::function<PeerCounts::Count(const PeerQuery&)> count;
  std::function<std::vector<IpAddress>(const kube::Selector&)> nodes;
  // As PeerCounts has it.
  std::function<std::size_t()> pod_capacity;
};

// What the features with policies share: the address sets, OVN's tiers and the meter for logs.
class Acls {
 public:
  explicit Acls(Model& model);
  // After those features have been added, so that pods are put into sets once all sets are known.
  void add_sets(const ClusterPods& pods);

  // Adds the rules' rows to an owner's. What they refer to exists for as long as some owner needs it.
  void write(Inputs& in, std::span<const AclRule> rules, ovsdb::Rows& rows);
  // What a secondary network's switch needs while rules apply to its ports.
  void prepare_switch(Inputs& in, const ovsdb::RowId& on_switch, ovsdb::Rows& rows) const;
  PeerLookup peers(Inputs& in);

  // OVN's tiers cost flows, so they are used only while such a table has an object.
  template <class View>
  void use_tiers_for(Table<View>& table) {
    table.observe([this](const kube::Key&, const View* before, const View* after) {
      tiered_objects_ += static_cast<int>(after != nullptr) - static_cast<int>(before != nullptr);
      is_tiered_.set(tiered_objects_ > 0);
    });
  }

  std::int64_t network_policy_tier(Inputs& in) const { return is_tiered_.get(in) ? 2 : 0; }

  NodePeers nodes;
  DomainSets domains;

 private:
  PeerCounts::Count count(Inputs& in, const PeerQuery& query);

  Model& model_;
  PeerCounts counts_{model_};
  std::optional<PeerSets> sets_;
  int tiered_objects_ = 0;
  Value<bool> is_tiered_{model_.engine};
  // By name.
  Topics<kube::Key> shared_users_;
  Stored<SharedAcl> shared_{model_.engine};
  Topics<std::monostate> loggers_;
  Value<bool> is_logging_{model_.engine};
};

}  // namespace ovenbird::network
