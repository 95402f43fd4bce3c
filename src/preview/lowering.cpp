#include "preview/lowering.hpp"

#include <unordered_map>

#include "cluster/egress_plan.hpp"
#include "kube/store.hpp"
#include "network/cluster_policy/lowering.hpp"
#include "network/egress_firewall/egress_firewalls.hpp"
#include "network/policy/network_policies.hpp"

namespace ovenbird::preview {
namespace {

using network::AclRule;
using network::PeerCounts;
using network::PodSelection;
using network::SelectedPod;

class Lowerer {
 public:
  Lowerer(const ClusterState& state, bool is_after, const Ends& ends, const Settings& settings)
      : state_(state), is_after_(is_after), ends_(ends), config_(settings.config) {}

  Lowering run() {
    for (const auto& [key, name_space] : state_.namespaces) lower_namespace(key.name);
    lower_cluster_policies();
    for (const auto& [key, firewall] : state_.firewalls) {
      if (key.name == network::kOnlyName && !firewall.rules.empty()) lower_firewall(firewall);
    }
    assign_egress_ips();
    return std::move(out_);
  }

 private:
  std::vector<std::size_t> selected(const PodSelection& selection) const {
    std::vector<std::size_t> classes;
    ends_.visit(selection, is_after_, [&](std::size_t number) { classes.push_back(number); });
    return classes;
  }

  // Each pod is stood in for by its class.
  std::map<Symbol, std::vector<SelectedPod>> by_node(const std::vector<std::size_t>& classes) const {
    std::map<Symbol, std::vector<SelectedPod>> pods;
    for (const std::size_t number : classes) {
      for (const PodState* member : ends_.classes[number].members)
        pods[member->node].push_back(ends_.classes[number].pod[is_after_]);
    }
    return pods;
  }

  std::vector<SelectedPod> on_busiest_node(const std::vector<std::size_t>& classes) const {
    std::unordered_map<Symbol, std::vector<std::size_t>, boost::hash<Symbol>> on_nodes;
    const std::vector<std::size_t>* most = &classes;
    for (const std::size_t number : classes) {
      for (const PodState* member : ends_.classes[number].members) {
        if (member->node.empty()) continue;
        std::vector<std::size_t>& own = on_nodes[member->node];
        own.push_back(number);
        if (most == &classes || own.size() > most->size()) most = &own;
      }
    }
    return transformed(*most, [&](std::size_t number) { return ends_.classes[number].pod[is_after_]; });
  }

  PeerCounts::Count count(const network::PeerQuery& query) {
    if (const auto* known = lookup(counts_, query)) return *known;
    std::size_t pods = 0;
    network::PortNumbers numbers;
    ends_.visit(query.selection, is_after_, [&](std::size_t number) {
      const PodClass& each = ends_.classes[number];
      const SelectedPod& pod = each.pod[is_after_];
      if (!query.port) return void(pods += each.members.size());
      for (const std::uint16_t port : pod.traits->ports_named(query.port->name, query.port->protocol)) {
        pods += each.members.size();
        numbers.add(pod.key->name_space, port, 1);
      }
    });
    return counts_[query] = {PeerCounts::round_up(pods), numbers.numbers(query.selection).size()};
  }

  std::vector<IpAddress> node_addresses(const kube::Selector& selector) const {
    std::vector<IpAddress> found;
    for (const auto& [key, node] : state_.nodes) {
      if (selector.matches(node.labels)) network::add_peer_addresses(config_.plan, node, found);
    }
    return found;
  }

  std::size_t pod_capacity() const {
    std::size_t sum = 0;
    for (const auto& [key, node] : state_.nodes) sum += node.pod_capacity;
    return network::PeerCounts::round_up(sum);
  }

  network::PeerLookup peers() {
    return {std::bind_front(&Lowerer::count, this), std::bind_front(&Lowerer::node_addresses, this),
            std::bind_front(&Lowerer::pod_capacity, this)};
  }

  network::RuleBudget budget(std::size_t limit) { return {config_, peers(), limit}; }

  void add(AclRule rule, std::vector<std::size_t> classes) {
    rule.subjects.clear();
    if (!rule.only_multicast) out_.rules.push_back({std::move(rule), std::move(classes)});
  }

  // What would fit if all the pods were on one node fits on each.
  std::set<const network::NetworkPolicy*> past_limit(
      const std::vector<const network::NetworkPolicy*>& policies, const std::vector<std::size_t>& classes) {
    const auto judge = [&](const std::vector<SelectedPod>& pods) {
      return admit_policies({config_.limits, config_.plan.families()}, policies, pods, peers(), false)
          .reasons;
    };
    std::vector<SelectedPod> all;
    for (const std::size_t number : classes)
      all.insert(all.end(), ends_.classes[number].members.size(), ends_.classes[number].pod[is_after_]);
    std::set<const network::NetworkPolicy*> found;
    if (judge(all).empty()) return found;
    for (const auto& [node, pods] : by_node(classes)) {
      for (const auto& [policy, reason] : judge(pods)) {
        if (found.insert(policy).second)
          out_.failures[policy->reference().str()].push_back(reason +
                                                             ", so it isolates its pods and allows nothing");
      }
    }
    return found;
  }

  void lower_namespace(const Symbol& name_space) {
    std::vector<const network::NetworkPolicy*> policies;
    for (const auto& [key, policy] : kube::in_namespace(state_.policies, name_space))
      policies.push_back(&policy);
    if (policies.empty()) return;
    const auto refused = past_limit(policies, selected({name_space}));
    for (const network::NetworkPolicy* policy : policies) {
      const std::vector<std::size_t> classes = selected({.name_space = name_space, .pods = policy->pods});
      if (classes.empty()) continue;
      network::PolicyAdmission admission;
      (refused.contains(policy) ? admission.past_limit : admission.admitted)
          .push_back({policy, {&ends_.classes[classes.front()].pod[is_after_]}});
      std::vector<AclRule> rules;
      lower(admission, rules);
      for (AclRule& rule : rules) add(std::move(rule), classes);
    }
  }

  void lower_cluster_policies() {
    auto policies = transformed(state_.cluster_policies, [](const auto& each) { return &each.second; });
    const std::vector<network::FirstPriorities> priorities = network::number_rules(policies);
    for (std::size_t at = 0; at < policies.size(); ++at) {
      const std::vector<std::size_t> classes = selected(policies[at]->subject);
      if (classes.empty()) continue;
      std::vector<SelectedPod> pods = on_busiest_node(classes);
      network::LoweredPolicy lowered =
          lower(*policies[at], priorities[at], pods,
                budget(priorities[at].is_crowded_out ? 0 : config_.limits.object));
      note_failure(policies[at]->reference(), lowered.failure);
      std::set<Symbol> closed;
      for (const AclRule& rule : lowered.rules) {
        for (const SelectedPod* pod :
             rule.origin.part == "closed" ? std::span(rule.subjects) : std::span<const SelectedPod* const>())
          closed.insert(pod->key->name_space);
      }
      for (AclRule& rule : lowered.rules) {
        const std::string part = rule.origin.part;
        add(std::move(rule), filtered(classes, [&](std::size_t number) {
              return part.empty() ||
                     (part == "closed") == closed.contains(ends_.classes[number].state[0]->key.name_space);
            }));
      }
    }
  }

  void lower_firewall(const network::EgressFirewall& firewall) {
    const std::vector<std::size_t> classes = selected({firewall.key.name_space});
    if (classes.empty()) return;
    const std::vector<SelectedPod> pods = on_busiest_node(classes);
    const AclRule first = first_rule(firewall, pods);
    std::vector<AclRule> rules;
    add_exemptions(first, rules);
    network::RuleBudget own = budget(config_.limits.object);
    own.lower(firewall.rules, first, {}, rules);
    note_failure(firewall.reference(), own.failure());
    for (AclRule& rule : rules) add(std::move(rule), classes);
  }

  void note_failure(const kube::Reference& object, const std::string& failure) {
    if (!failure.empty())
      out_.failures[object.str()].push_back("it is past what a node carries, so " + failure);
  }

  // The cluster manager takes an address away in one round, and places it in a later one.
  std::map<kube::Key, network::EgressIp> settled_egress_ips() {
    std::map<kube::Key, network::EgressIp> objects = state_.egress_ips;
    for (int round = 0; round < 3; ++round) {
      for (const cluster::EgressDecision& decision :
           cluster::plan_among_ready(config_.plan, state_.nodes, objects)) {
        objects.at(decision.object->key).items = decision.items;
        if (round == 2 && !decision.problems.empty())
          out_.failures[decision.object->reference().str()] =
              transformed(decision.problems, &cluster::EgressDecision::Problem::message);
      }
    }
    return objects;
  }

  // The first by name wins.
  void assign_egress_ips() {
    out_.egress.resize(ends_.classes.size());
    for (const auto& [key, object] : settled_egress_ips()) {
      const auto held = transformed(object.items, &network::EgressIp::Item::address);
      for (const std::size_t number : selected(object.selection)) {
        for (const Family family : kFamilies) {
          Lowering::Egress& own = out_.egress[number][family];
          if (!object.families[family] || !own.object.empty()) continue;
          own = {key.name, of_family(held, family)};
          sort_unique(own.addresses);
        }
      }
    }
  }

  const ClusterState& state_;
  bool is_after_;
  const Ends& ends_;
  const network::NodeConfig& config_;
  std::map<network::PeerQuery, PeerCounts::Count> counts_;
  Lowering out_;
};

}  // namespace

Lowering lower_state(const ClusterState& state, bool is_after, const Ends& ends, const Settings& settings) {
  return Lowerer(state, is_after, ends, settings).run();
}

}  // namespace ovenbird::preview
