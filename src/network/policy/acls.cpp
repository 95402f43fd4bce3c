#include "network/policy/acls.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/policy/policy_cost.hpp"

namespace ovenbird::network {
namespace {

// OVN readmits a connection that a policy has cut as soon as one tier has no rule for it, and not only the
// last.
void keep_cut_connections_cut(const ovsdb::RowId& on_switch, const std::string& prefix, ovsdb::Rows& rows) {
  constexpr std::int64_t kLastTier = 3;
  for (std::int64_t tier = 0; tier <= kLastTier; ++tier) {
    rows.add(on_switch, "acls", nb::kAcl, prefix + std::to_string(tier))
        .set("direction", "to-lport")
        .set("tier", tier)
        .set("match", "ct.est && ct_mark.blocked == 1")
        .set("action", tier < kLastTier ? "pass" : "allow-related");
  }
}

void add_log_meter(std::int64_t rate, ovsdb::Rows& rows) {
  const ovsdb::RowId band = rows.add(nb::kMeterBand, kLogMeter).set("action", "drop").set("rate", rate).id();
  rows.add(nb::kMeter, kLogMeter).set("unit", "pktps").set("bands", band).set_true("fair");
}

}  // namespace

Acls::Acls(Model& model) : nodes(model), domains(model), model_(model) {
  loggers_.on_erase = [this](std::monostate) { is_logging_.set(false); };
  model.northbound({"ACLs"}).translate([this](const kube::Key&, Inputs& in, Outputs& out) {
    if (is_tiered_.get(in))
      keep_cut_connections_cut(model_.config.plan.pod_network.node_switch, "", out.rows);
    if (is_logging_.get(in)) add_log_meter(model_.config.acl_logging_rate_limit, out.rows);
  });
}

void Acls::add_sets(const ClusterPods& pods) {
  sets_.emplace(model_, pods, nodes);
  shared_users_.on_erase = [this](const kube::Key& key) { shared_.set(key, std::nullopt); };
  model_.northbound(kSharedAclOwner)
      .for_each(shared_)
      .translate([this](const kube::Key& key, Inputs& in, Outputs& out) {
        if (const SharedAcl* acl = shared_.find(in, key))
          add_shared_acl(model_.config.plan, *acl, out.rows, {network_policy_tier(in)});
      });
}

void Acls::write(Inputs& in, std::span<const AclRule> rules, ovsdb::Rows& rows) {
  for (const AclRule& rule : rules) {
    domains.use(in, rule.peers.domains, rule.subjects);
    if (!rule.log.severity.empty() && loggers_.read(in, {}).second) is_logging_.set(true);
  }
  const auto use_set = [&](const PeerQuery& query) { return sets_->use(in, query); };
  const auto use_shared = [&](const SharedAcl& acl) {
    const kube::Key key{.name = acl.name()};
    if (shared_users_.read(in, key).second) shared_.set(key, acl);
  };
  const auto is_large = [&](const PodSelection& selection) {
    return count(in, {selection}).pods >= kPeersWorthSharing;
  };
  add_acls(model_.config.plan, rules, rows, {network_policy_tier(in), use_set, use_shared, is_large});
}

void Acls::prepare_switch(Inputs& in, const ovsdb::RowId& on_switch, ovsdb::Rows& rows) const {
  if (is_tiered_.get(in)) keep_cut_connections_cut(on_switch, on_switch.uuid.str(), rows);
}

PeerLookup Acls::peers(Inputs& in) {
  return {[this, &in](const PeerQuery& query) { return count(in, query); },
          [this, &in](const kube::Selector& selector) { return nodes.addresses(in, selector); },
          [this, &in] { return counts_.pod_capacity(in); }};
}

PeerCounts::Count Acls::count(Inputs& in, const PeerQuery& query) {
  PeerCounts::Count found = counts_.of(in, query);
  if (!query.port)
    found.pods += nodes.host_network(in, query.selection).size() / model_.config.plan.families().size();
  return found;
}

}  // namespace ovenbird::network
