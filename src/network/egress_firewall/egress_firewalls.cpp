#include "network/egress_firewall/egress_firewalls.hpp"

namespace ovenbird::network {

// A firewall needs no labels, so it goes on holding for orphans.
AclRule first_rule(const EgressFirewall& firewall, std::span<const SelectedPod> pods) {
  return {.tier = AclRule::Tier::firewall,
          .priority = kHighestFirewallPriority - 1,
          .direction = Direction::egress,
          .subjects = transformed(pods, [](const SelectedPod& pod) { return &pod; }),
          .origin = {"firewall", firewall.reference().str()},
          .log = {.name = "EF:" + firewall.key.name_space.str()}};
}

void add_exemptions(const AclRule& first, std::vector<AclRule>& rules) {
  AclRule exempt = first;
  exempt.priority = kHighestFirewallPriority;
  exempt.action = Action::pass;
  rules.emplace_back(exempt).only_multicast = true;
  rules.emplace_back(exempt).peers = {.any = false, .pod_addresses = true};
}

EgressFirewalls::EgressFirewalls(Model& model, ClusterPods& pods, Acls& acls)
    : model_(model),
      pods_(pods),
      acls_(acls),
      firewalls_(model.engine, {.name = "egressfirewalls",
                                .resource = &kEgressFirewalls,
                                .absence_interval = kPolicyAbsenceInterval,
                                .restricts_pods = true}) {
  acls.use_tiers_for(firewalls_);
  model.northbound(kFirewallOwner)
      .for_each(firewalls_)
      .translate(std::bind_front(&EgressFirewalls::translate, this));
}

const EgressFirewall* EgressFirewalls::firewall_of(Inputs& in, const Symbol& name_space) const {
  const EgressFirewall* firewall = firewalls_.find(in, {name_space, kOnlyName});
  return firewall != nullptr && !firewall->rules.empty() ? firewall : nullptr;
}

void EgressFirewalls::translate(const kube::Key& key, Inputs& in, Outputs& out) {
  const EgressFirewall* firewall = firewall_of(in, key.name_space);
  if (firewall == nullptr) return;
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  if (pods.empty()) return;
  const AclRule first = first_rule(*firewall, pods);
  RuleBudget budget(model_.config, acls_.peers(in), model_.config.limits.object);
  std::vector<AclRule> rules;
  add_exemptions(first, rules);
  budget.lower(firewall->rules, first, model_.logging_of(in, key.name_space), rules);
  acls_.write(in, rules, out.rows);

  if (!budget.failure().empty()) {
    model_.report_failure(
        in, firewall->reference(), "LimitExceeded",
        fmt::format("it is past what a node carries, so {}; see docs/reference/limits.md", budget.failure()));
  } else if (model_.refused_owners.get(in).contains(out.rows.owner)) {
    model_.report_failure(in, firewall->reference(), "RowsRefused",
                          "the Northbound database refuses its rows, so its pods cannot reach the outside");
  }
}

void EgressFirewalls::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  const EgressFirewall* firewall = firewall_of(in, pod.key->name_space);
  if (firewall == nullptr) return;
  found.push_back({.owner = kFirewallOwner.name(*pod.key)});
  if (!restricts(firewall->rules)) return;
  for (const Family family : model_.config.plan.families())
    found.back().closures.push_back({Direction::egress, family});
}

}  // namespace ovenbird::network
