#include "network/policy/network_policies.hpp"

#include <ranges>

#include "network/model/matches.hpp"

namespace ovenbird::network {
namespace {

// For one namespace at a time, so that its Events do not crowd out those of others.
constexpr std::size_t kMaxReported = 20;

// Isolates the pods as the policy would, and allows nothing. All such policies share two port groups.
void isolate_only(const LocalPolicy& local, std::vector<AclRule>& rules) {
  for (const Direction direction : kDirections) {
    if (local.policy->isolates(direction) && !local.pods.empty())
      rules.push_back(isolation(direction, local.pods, {"limit", direction_name(direction)}, -1));
  }
}

}  // namespace

void lower(const LocalPolicy& local, std::vector<AclRule>& rules, const AclLogging& logging) {
  const kube::Key& key = local.policy->key;
  const AclRule::Origin origin{"policy", "NetworkPolicy/" + key.str(),
                               local.shared_rules.empty() ? "" : kSharingPart};
  for (const Direction direction : kDirections) {
    if (local.policy->isolates(direction)) rules.push_back(isolation(direction, local.pods, origin));
    for (const PolicyRule& rule : local.policy->rules(direction)) {
      const auto add = [&](std::size_t index, const PolicyPorts& ports, std::string place) {
        rules.push_back({.priority = 1,
                         .direction = direction,
                         .subjects = local.pods,
                         .peers = rule.peers,
                         .ports = ports,
                         .action = Action::allow,
                         .origin = origin,
                         .place = std::move(place),
                         .log = {logging.allow, fmt::format("NP:{}:{}:{}:{}", key.name_space.str(), key.name,
                                                            direction_title(direction), index)},
                         .is_shared = local.shared_rules.contains(&rule)});
      };
      const auto place_of = [&](const auto& each) {
        return fmt::format("{}[{}]", direction_name(direction), each.index);
      };
      // Merged rules are taken apart only for the names in the log, and only where that costs little.
      const bool is_cheap = !local.shared_rules.contains(&rule) &&
                            rule.peers.v4_prefixes + rule.peers.v6_prefixes <= kMaxListLength;
      if (rule.parts.empty()) {
        add(rule.index, rule.ports, place_of(rule));
      } else if (logging.allow.empty() || !is_cheap) {
        add(rule.index, rule.ports, join(rule.parts, " or ", place_of));
      } else {
        for (const PolicyRule::Part& part : rule.parts) add(part.index, part.ports, place_of(part));
      }
    }
  }
}

void lower(const PolicyAdmission& admission, std::vector<AclRule>& rules, const AclLogging& logging) {
  for (const LocalPolicy& local : admission.past_limit) isolate_only(local, rules);
  for (const LocalPolicy& local : admission.admitted) lower(local, rules, logging);
}

std::vector<AclRule> lower_namespace(const PolicyAdmission& admission, const Symbol& name_space,
                                     const AclLogging& logging) {
  std::vector<AclRule> rules;
  lower(admission, rules, logging);
  for (AclRule& rule : rules) {
    if (rule.action == Action::drop)
      rule.log = {logging.deny, fmt::format("NP:{}:{}", name_space.view(), direction_title(rule.direction))};
  }
  return rules;
}

void report_limits(const Model& model, const kube::Resource& kind, const PolicyAdmission& admission) {
  for (const auto& [policy, reason] :
       admission.reasons | std::views::reverse | std::views::take(kMaxReported)) {
    model.sinks.warn({&kind, policy->key, policy->uid}, "LimitExceeded",
                     reason + ", so it isolates its pods and allows nothing; see docs/reference/limits.md");
  }
}

NetworkPolicies::NetworkPolicies(Model& model, ClusterPods& pods, Acls& acls)
    : model_(model),
      pods_(pods),
      acls_(acls),
      policies_(model.engine,
                {.name = "networkpolicies", .resource = &kube::kNetworkPolicies, .restricts_pods = true}) {
  model.northbound(kPoliciesOwner)
      .for_each(policies_)
      .translate(std::bind_front(&NetworkPolicies::translate, this));
  model.report_ignored(policies_, kube::kNetworkPolicies);
  const auto check_logging = [&model](const kube::Key& key, Inputs& in) {
    const Namespace* found = model.namespaces.find(in, key);
    if (found != nullptr && !found->problem.empty() && model.is_reporter(in))
      model.sinks.warn(found->reference(), "MalformedAnnotation", found->problem.str());
  };
  model.engine.add(Phase::translate, check_logging).for_each(model.namespaces);
}

void NetworkPolicies::translate(const kube::Key& key, Inputs& in, Outputs& out) {
  std::vector<const NetworkPolicy*> policies;
  for (const auto& [name, policy] : policies_.in_namespace(in, key.name_space)) policies.push_back(&policy);
  if (policies.empty()) return;
  const std::vector<SelectedPod> pods = pods_.local_in(in, key.name_space);
  const bool is_reporter = model_.is_reporter(in);
  const PolicyAdmission admission = admit_policies({model_.config.limits, model_.config.plan.families()},
                                                   policies, pods, acls_.peers(in), is_reporter);

  const AclLogging logging = pods.empty() ? AclLogging() : model_.logging_of(in, key.name_space);
  acls_.write(in, lower_namespace(admission, key.name_space, logging), out.rows);
  report_limits(model_, kube::kNetworkPolicies, admission);
  for (const NetworkPolicy* policy : policies) {
    if (is_reporter && !policy->problem.empty())
      model_.sinks.warn(policy->reference(), "Unreadable", policy->problem);
  }
}

std::vector<kube::Reference> NetworkPolicies::isolating(const kube::Key& pod, Direction direction) const {
  std::vector<kube::Reference> found;
  const Pod* own = model_.pods.peek(pod);
  for (const auto& [name, policy] : policies_.peek_namespace(pod.name_space)) {
    if (own != nullptr && policy.isolates(direction) && policy.pods.matches(own->traits.labels))
      found.push_back(policy.reference());
  }
  return found;
}

void NetworkPolicies::find_restrictions(Inputs& in, const SelectedPod& pod, Restrictions& found) const {
  std::vector<const NetworkPolicy*> selecting;
  for (const auto& [name, policy] : policies_.in_namespace(in, pod.key->name_space)) {
    if (pod.is_orphan() || policy.pods.matches(pod.traits->labels)) selecting.push_back(&policy);
  }
  if (selecting.empty()) return;
  found.push_back({.owner = kPoliciesOwner.name(*pod.key), .needs_labels = true});
  for (const Direction direction : kDirections) {
    if (!pod.is_orphan() &&
        std::ranges::any_of(selecting, [&](auto* each) { return each->isolates(direction); }))
      found.back().closures.push_back({.direction = direction, .keeps_allowed = true});
  }
}

}  // namespace ovenbird::network
