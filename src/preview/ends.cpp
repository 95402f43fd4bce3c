#include "preview/ends.hpp"

namespace ovenbird::preview {
namespace {

std::string name_for(const network::DomainPattern& pattern) {
  std::string text = pattern.str();
  if (!pattern.is_wildcard()) return text;
  return (text.starts_with("**") ? "any-label.any-label" : "any-label") + text.substr(text.find('.'));
}

}  // namespace

Ends::Ends(const Change& change, const Settings& settings) : change_(change), settings_(settings) {
  collect_terms(change.before);
  collect_terms(change.after);
  nest_ranges();
  add_pods();
  add_nodes();
  add_outside();
}

// The labels, ranges and names by which rules tell ends apart.
void Ends::collect_terms(const ClusterState& state) {
  const auto add_keys = [&](const kube::Selector& selector) {
    for (const auto& requirement : selector.requirements) label_keys_.insert(requirement.key);
  };
  const auto add_peers = [&](const network::PolicyPeers& peers) {
    for (const network::PodSelection& selection : peers.pods) add_keys(selection.pods);
    domains_.insert(peers.domains.begin(), peers.domains.end());
    for (const network::IpBlock& block : peers.blocks) {
      ranges_.push_back({block.cidr});
      for (const Subnet& hole : block.except) ranges_.push_back({hole.network()});
    }
  };
  const auto add_policy = [&](const auto& policy, const kube::Selector& subjects) {
    add_keys(subjects);
    for (const network::Direction direction : network::kDirections) {
      for (const auto& rule : policy.rules(direction)) add_peers(rule.peers);
    }
  };
  for (const auto& [key, policy] : state.policies) add_policy(policy, policy.pods);
  for (const auto& [key, policy] : state.cluster_policies) add_policy(policy, policy.subject.pods);
  for (const auto& [key, object] : state.egress_ips) add_keys(object.selection.pods);
  for (const auto& [key, firewall] : state.firewalls) {
    for (const network::OrderedRule& rule : firewall.rules) add_peers(rule.peers);
  }
}

void Ends::nest_ranges() {
  const network::AddressPlan& plan = settings_.config.plan;
  std::vector<Subnet> inside = settings_.service_ranges;
  for (const Family family : kFamilies) {
    ranges_.push_back({Subnet::everything(family)});
    append(inside, plan.pod_network.ranges(family));
    inside.push_back(plan.join[family]);
  }
  for (const auto& [key, node] : change_.before.nodes)
    append(inside, transformed(node.addresses, Subnet::host));
  for (const Subnet& subnet : inside) ranges_.push_back({.subnet = subnet, .is_inside = true});
  std::ranges::sort(ranges_, {}, [](const Range& each) { return std::pair(each.subnet, !each.is_inside); });
  ranges_.erase(std::ranges::unique(ranges_, {}, &Range::subnet).begin(), ranges_.end());
  for (std::size_t at = 1; at < ranges_.size(); ++at) {
    std::size_t around = at - 1;
    while (around != End::kNoParent && !ranges_[around].subnet.contains(ranges_[at].subnet))
      around = ranges_[around].parent;
    ranges_[at].parent = around;
    ranges_[at].is_inside |= around != End::kNoParent && ranges_[around].is_inside;
  }
}

// The narrowest. Ranges nest, so it says which of all others have the address.
std::size_t Ends::range_of(const IpAddress& address) const {
  std::size_t at =
      std::ranges::upper_bound(ranges_, Subnet::host(address), {}, &Range::subnet) - ranges_.begin() - 1;
  while (!ranges_[at].subnet.contains(address)) at = ranges_[at].parent;
  return at;
}

std::size_t Ends::add(End end, const std::string& name, const std::string& scope) {
  end.group = group_numbers_.emplace(name, groups.size()).first->second;
  if (end.group == groups.size()) groups.push_back({name, scope});
  groups[end.group].ends.push_back(all.size());
  if (end.parent != End::kNoParent) all[end.parent].children.push_back(all.size());
  all.push_back(std::move(end));
  return all.size() - 1;
}

void Ends::add_pods() {
  const network::AddressPlan& plan = settings_.config.plan;
  // Those of a pod that has yet to start.
  const std::vector<IpAddress> some_addresses = transformed(
      plan.families(), [&](Family family) { return plan.pod_network.ranges(family).front().address; });
  const auto counting = [&](const PodState& pod) {
    const auto counts = [&](const auto& label) { return label_keys_.contains(label.first); };
    return network::PodTraits{filtered(pod.traits.labels, counts), pod.traits.ports};
  };
  using Signature = std::tuple<Symbol, Symbol, Both<network::PodTraits>, std::vector<std::size_t>>;
  std::map<Signature, PodClass> found;
  auto later = change_.after.pods.begin();
  for (const auto& [key, before] : change_.before.pods) {
    const PodState& after = (later++)->second;
    const std::vector<IpAddress>& addresses = before.addresses.empty() ? some_addresses : before.addresses;
    PodClass& pods = found[{key.name_space,
                            before.workload.empty() ? Symbol(key.name) : before.workload,
                            {counting(before), counting(after)},
                            transformed(addresses, [&](const IpAddress& each) { return range_of(each); })}];
    if (pods.members.empty()) pods.state = {&before, &after};
    pods.members.push_back(&before);
  }
  for (auto& [signature, pods] : found) {
    const Both<network::PodTraits>& traits = std::get<2>(signature);
    pods.has_changed = traits[0] != traits[1];
    const std::vector<IpAddress>& addresses = pods.state[0]->addresses;
    add_class(std::move(pods), addresses.empty() ? some_addresses : addresses);
  }
}

void Ends::add_class(PodClass pods, const std::vector<IpAddress>& addresses) {
  const PodState& first = *pods.state[0];
  const Symbol& name_space = first.key.name_space;
  for (const bool is_after : {false, true})
    pods.pod[is_after] = {&first.key, change_.state(is_after).labels_of(name_space),
                          &pods.state[is_after]->traits, addresses};
  const kube::Labels* labels = pods.pod[0].namespace_labels;
  pods.has_changed |= labels != nullptr && *labels != *pods.pod[1].namespace_labels;
  const bool is_on_one_node =
      std::ranges::all_of(pods.members, [&](auto* each) { return each->node == first.node; });
  for (const IpAddress& address : addresses) {
    const std::size_t number =
        add({.address = address, .pod_class = classes.size(), .node = is_on_one_node ? first.node : Symbol()},
            network::workload_name(name_space, first.key.name, first.workload.str()),
            "namespace/" + name_space.str());
    for (const PodState* member : pods.members) {
      if (const IpAddress* own = first_of(member->addresses, address.family())) by_address_[*own] = number;
    }
  }
  classes_by_namespace_[name_space].push_back(classes.size());
  classes.push_back(std::move(pods));
}

// A host's own connections come from its management port. Those that it takes in for a Service, and its own
// to a ClusterIP, come from its gateway router.
void Ends::add_nodes() {
  const network::AddressPlan& plan = settings_.config.plan;
  std::map<std::size_t, std::size_t> routers_by_range;
  for (const auto& [key, node] : change_.before.nodes) {
    const std::string name = "node/" + key.name;
    for (const IpAddress& address : node.addresses)
      by_address_[address] =
          add({.kind = End::Kind::node, .address = address, .is_source = false}, name, "nodes");
    for (const Subnet& subnet : node.allocation.subnets) {
      const IpAddress own = subnet.at(network::kManagementOffset).address;
      by_address_[own] =
          add({.kind = End::Kind::node, .address = own, .is_destination = false, .node = key.name}, name,
              "nodes");
      const IpAddress router = plan.join[subnet.family()].at(node.allocation.id).address;
      const auto [at, is_new] = routers_by_range.try_emplace(range_of(router));
      if (is_new)
        at->second = add({.kind = End::Kind::node_ports, .address = router, .is_destination = false},
                         "node-ports", "node-ports");
      by_address_[router] = at->second;
    }
  }
}

void Ends::add_outside() {
  const network::AddressPlan& plan = settings_.config.plan;
  std::vector<std::vector<Subnet>> holes(ranges_.size());
  for (const Range& range : ranges_) {
    if (range.parent != End::kNoParent) holes[range.parent].push_back(range.subnet);
  }
  for (std::size_t at = 0; at < ranges_.size(); ++at) {
    Range& range = ranges_[at];
    if (range.is_inside || !plan.has(range.subnet.family())) continue;
    const std::vector<Subnet> rest = network::subtract(range.subnet, std::move(holes[at]), 1);
    if (rest.empty()) continue;
    End end{.kind = End::Kind::outside, .address = rest.front().address};
    std::size_t around = range.parent;
    while (around != End::kNoParent && !ranges_[around].end) around = ranges_[around].parent;
    if (around != End::kNoParent) end.parent = ranges_[around].end.value_or(End::kNoParent);
    range.end = add(end, range.subnet.str(), "outside");
    if (end.parent != End::kNoParent) continue;
    // Where a name leads is not known, so it is taken to be where no rule has a range.
    for (const network::DomainPattern& pattern : domains_) {
      const std::string text = pattern.str();
      names.push_back(all.size());
      add({.kind = End::Kind::name,
           .address = end.address,
           .is_source = false,
           .name = name_for(pattern),
           .parent = *range.end},
          "dns/" + text.substr(text.starts_with("**") ? 1 : 0), "outside");
    }
  }
}

void Ends::visit(const network::PodSelection& selection, bool is_after,
                 FunctionRef<void(std::size_t)> visit) const {
  const auto visit_namespace = [&](const std::vector<std::size_t>& numbers) {
    const network::SelectedPod& first = classes[numbers.front()].pod[is_after];
    if (!selection.has_namespace(first.key->name_space, first.namespace_labels)) return;
    for (const std::size_t number : numbers) {
      if (selection.pods.matches(classes[number].pod[is_after].traits->labels)) visit(number);
    }
  };
  if (selection.name_space.empty()) {
    for (const auto& [name, numbers] : classes_by_namespace_) visit_namespace(numbers);
  } else if (const auto* numbers = lookup(classes_by_namespace_, selection.name_space)) {
    visit_namespace(*numbers);
  }
}

bool Ends::is_beyond_policy(const network::Flow& flow) const {
  if (flow.source.address == flow.destination.address) return true;
  const network::Node* node = flow.source.kind == network::FlowEnd::Kind::node
                                  ? lookup(change_.before.nodes, kube::Key{{}, flow.source.name.str()})
                                  : nullptr;
  return node != nullptr && std::ranges::any_of(node->allocation.subnets, [&](const Subnet& subnet) {
           return subnet.at(network::kManagementOffset).address == flow.source.address &&
                  subnet.contains(flow.destination.address);
         });
}

// A pod of the history may have gone, and another may have its address.
std::optional<std::size_t> Ends::find(const network::FlowEnd& end, bool is_source) const {
  const std::size_t* known = lookup(by_address_, end.address);
  const bool is_named = end.kind == network::FlowEnd::Kind::pod || end.kind == network::FlowEnd::Kind::node;
  const auto fits = [&](std::size_t number) {
    const End& own = all[number];
    return own.address.family() == end.address.family() && (is_source ? own.is_source : own.is_destination);
  };
  if (known != nullptr && fits(*known) &&
      (end.kind != network::FlowEnd::Kind::pod || groups[all[*known].group].name == end.group()))
    return *known;
  if (!is_named) return ranges_[range_of(end.address)].end;
  const std::size_t* group = lookup(group_numbers_, end.group());
  if (group == nullptr) return std::nullopt;
  const auto other = std::ranges::find_if(groups[*group].ends, fits);
  return other != groups[*group].ends.end() ? std::optional(*other) : std::nullopt;
}

}  // namespace ovenbird::preview
