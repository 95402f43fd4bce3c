#include "network/secondary/multi_network_policies.hpp"

#include "network/model/ovn_tables.hpp"
#include "network/policy/network_policies.hpp"
#include "network/secondary/network_rows.hpp"

namespace ovenbird::network {
namespace {

constexpr OwnerKind kMultiPoliciesOwner{"MultiNetworkPolicies/", Scope::name_space};

}  // namespace

MultiNetworkPolicies::MultiNetworkPolicies(Model& model, ClusterPods& pods, Acls& acls)
    : model_(model),
      pods_(pods),
      acls_(acls),
      policies_(model.engine, {.name = "multi-networkpolicies",
                               .resource = &kMultiNetworkPolicies,
                               .absence_interval = kNetworkAbsenceInterval}),
      definitions_(model.engine, {.name = "network-attachment-definitions",
                                  .resource = &kAttachmentDefinitions,
                                  .absence_interval = kNetworkAbsenceInterval}),
      by_namespace_(model.engine, model.interfaces.local,
                    [](const PodInterface& each) {
                      return each.is_in_zone() ? std::vector<kube::Key>{{each.pod.name_space}}
                                               : std::vector<kube::Key>();
                    }),
      namespaces_(model.engine, model.interfaces.local, [](const PodInterface& each) {
        return each.is_in_zone() ? Grouped<bool>::Group({{each.pod.name_space}, true}) : std::nullopt;
      }) {
  const auto demand = [this](const kube::Key& key, Inputs& in) {
    if (namespaces_.find(in, key) == nullptr) return;
    policies_.need(in);
    if (!policies_.in_namespace(in, key.name_space).empty()) definitions_.need(in);
  };
  model.engine.add(Phase::derive, demand, Scope::name_space).for_each(namespaces_);
  model.northbound(kMultiPoliciesOwner)
      .for_each(namespaces_)
      .translate(std::bind_front(&MultiNetworkPolicies::translate, this));
  model.northbound(kRefusedOwner)
      .for_each(namespaces_)
      .translate(std::bind_front(&MultiNetworkPolicies::translate_refused, this));
}

bool MultiNetworkPolicies::is_listed() const {
  const auto has_policies = [this](const auto& each) {
    return !policies_.peek_namespace(each.first.name_space).empty();
  };
  return policies_.is_listed() &&
         (definitions_.is_listed() || std::ranges::none_of(namespaces_.peek(), has_policies));
}

std::map<Symbol, MultiNetworkPolicies::Share> MultiNetworkPolicies::shares_of(
    Inputs& in, const Symbol& name_space) const {
  const auto policies = policies_.in_namespace(in, name_space);
  if (policies.empty()) return {};
  std::map<Symbol, Share> shares;
  // A definition may have been edited since a pod has joined its network.
  std::set<std::pair<Symbol, kube::Key>> joined_by;
  for (const PodInterface* each : by_namespace_.find(in, {name_space})) {
    const InterfaceGrant& grant = *each->grant;
    Share& share = shares[grant.network.key];
    share.network = &grant.network;
    joined_by.emplace(grant.network.key, each->request.definition);
    const std::optional<SelectedPod> primary = pods_.local(in, each->pod);
    const Pod* pod = model_.pods.find(in, each->pod);
    share.pods.push_back(
        {&each->pod, primary ? primary->namespace_labels : nullptr,
         pod != nullptr && pod->runtime_uid == each->pod_uid ? &pod->traits : nullptr,
         transformed(grant.assigned.addresses, &Subnet::address), true,
         ovsdb::RowId::of(kInterfaceOwner.name(each->key), nb::kSwitchPort, each->port_name())});
  }
  for (auto& [key, share] : shares) {
    const auto names_it = [&, &key = key, &share = share](const kube::Key& definition) {
      const DefinedNetwork* defined = definitions_.find(in, definition);
      return joined_by.contains({key, definition}) ||
             (defined != nullptr && defined->name == share.network->name);
    };
    for (const auto& [name, policy] : policies) {
      if (std::ranges::any_of(policy.definitions, names_it)) share.policies.push_back(&policy);
    }
  }
  std::erase_if(shares, [](const auto& each) { return each.second.policies.empty(); });
  return shares;
}

void MultiNetworkPolicies::translate(const kube::Key& key, Inputs& in, Outputs& out) {
  if (namespaces_.find(in, key) == nullptr) return;
  const std::map<Symbol, Share> shares = shares_of(in, key.name_space);
  for (const auto& [network, share] : shares) {
    // The namespace's networks share one limit.
    const PolicyLimits limits{{model_.config.limits.object / shares.size()}, {Family::v4, Family::v6}};
    const PolicyAdmission admission =
        admit_policies(limits, share.policies, share.pods, acls_.peers(in), false);
    std::vector<AclRule> rules =
        lower_namespace(admission, key.name_space, model_.logging_of(in, key.name_space));
    for (AclRule& rule : rules) {
      if (rule.origin.kind == "policy") rule.origin.name.insert(0, "Multi");
    }
    // Their labels are gone, so any of the policies may have selected them.
    for (const SelectedPod& pod : share.pods) {
      for (const Direction direction :
           pod.is_orphan() ? std::span(kDirections) : std::span<const Direction>())
        rules.push_back(isolation(direction, {&pod}, {"quarantine", key.name_space.str()}, kClosedPriority,
                                  AclRule::Tier::node));
    }
    if (rules.empty()) continue;
    for (AclRule& rule : rules) rule.origin.network = network;
    acls_.write(in, rules, out.rows);
    if (share.network->subnets.empty()) track_connections(pod_switch(*share.network), out.rows);
    acls_.prepare_switch(in, pod_switch(*share.network), out.rows);
    report_limits(model_, kMultiNetworkPolicies, admission);
  }
  for (const auto& [name, policy] : policies_.in_namespace(in, key.name_space)) {
    if (!policy.problem.empty()) model_.sinks.warn(policy.reference(), "Unreadable", policy.problem);
  }
}

void MultiNetworkPolicies::translate_refused(const kube::Key& key, Inputs& in, Outputs& out) {
  if (!model_.refused_owners.get(in).contains(kMultiPoliciesOwner.name(key))) return;
  for (const auto& [network, share] : shares_of(in, key.name_space)) {
    std::vector<AclRule> rules;
    for (const NetworkPolicy* policy : share.policies) {
      const LocalPolicy local = LocalPolicy::of(*policy, share.pods);
      for (const Direction direction : kDirections) {
        if (policy->isolates(direction) && !local.pods.empty())
          rules.push_back(
              isolation(direction, local.pods, {"refused", direction_name(direction), {}, network}, -1));
      }
    }
    acls_.write(in, rules, out.rows);
  }
}

void MultiNetworkPolicies::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  if (namespaces_.find(in, {pod.key->name_space}) != nullptr &&
      !policies_.in_namespace(in, pod.key->name_space).empty())
    found.push_back({.owner = kMultiPoliciesOwner.name(*pod.key)});
}

std::vector<kube::Reference> MultiNetworkPolicies::isolating(const kube::Key& pod, int network_id,
                                                             Direction direction) const {
  Inputs untracked;
  std::vector<kube::Reference> found;
  const Pod* own = model_.pods.peek(pod);
  for (const auto& [key, share] : shares_of(untracked, pod.name_space)) {
    for (const NetworkPolicy* policy : share.policies) {
      if (share.network->id == network_id && own != nullptr && policy->isolates(direction) &&
          policy->pods.matches(own->traits.labels))
        found.push_back({&kMultiNetworkPolicies, policy->key, policy->uid});
    }
  }
  return found;
}

}  // namespace ovenbird::network
