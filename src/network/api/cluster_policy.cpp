#include "network/api/cluster_policy.hpp"

#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

// False for another field than `namespaces` and `pods`.
bool read_pods(std::string_view field, JsonValue value, PodSelection& selection) {
  if (field == "namespaces") selection.namespaces = kube::Selector::read(value);
  if (field == "pods") {
    value.fields([&](std::string_view name, JsonValue selector) {
      if (name == "namespaceSelector") selection.namespaces = kube::Selector::read(selector);
      if (name == "podSelector") selection.pods = kube::Selector::read(selector);
    });
  }
  settle_namespace(selection);
  return field == "namespaces" || field == "pods";
}

void read_cluster_peer(JsonValue object, OrderedRule& rule) {
  bool is_known = false;
  object.fields([&](std::string_view field, JsonValue value) {
    if (PodSelection selection{.only_pods = true}; read_pods(field, value, selection)) {
      rule.peers.pods.push_back(std::move(selection));
    } else if (field == "nodes") {
      rule.nodes.push_back(kube::Selector::read(value));
    } else if (field == "networks") {
      value.elements(
          [&](JsonValue cidr) { rule.peers.blocks.push_back({Subnet::from(cidr.text()).network()}); });
    } else if (field == "domainNames") {
      value.elements([&](JsonValue name) {
        rule.peers.domains.push_back(DomainPattern::from(name.text(), DomainPattern::Wildcard::any_labels));
      });
    } else {
      return;
    }
    is_known = true;
  });
  if (!is_known) fail("it has a kind of peer that Ovenbird does not know");
}

// Both versions have the same numbers, under other names and at other depths.
void read_port_range(JsonValue object, PortRange& range) {
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "protocol") range.protocol = read_protocol(value);
    if (field == "destinationPort" || field == "range") read_port_range(value, range);
    if (field == "port" || field == "number") range.first = range.last = read_port_number(value);
    if (field == "start") range.first = read_port_number(value);
    if (field == "end") range.last = read_port_number(value);
  });
}

void read_cluster_port(JsonValue object, PolicyPorts& ports) {
  bool is_known = false;
  object.fields([&](std::string_view field, JsonValue value) {
    const std::optional<Protocol> named = parse_protocol(field);
    if (field == "namedPort" || field == "destinationNamedPort") {
      const Symbol name = value.text();
      for (const Protocol protocol : kProtocols) ports.names.push_back({name, protocol});
    } else if (named || field == "portNumber" || field == "portRange") {
      PortRange range{named.value_or(Protocol::tcp)};
      read_port_range(value, range);
      if (range.last == 0 || range.first > range.last)
        fail("{} to {} is no range of ports", range.first, range.last);
      ports.ranges.push_back(range);
    } else {
      return;
    }
    is_known = true;
  });
  if (!is_known) fail("it has a kind of port that Ovenbird does not know");
  ports.any = false;
}

Action read_action(std::string_view text) {
  if (text == "Accept" || text == "Allow") return Action::allow;
  if (text != "Pass" && text != "Deny") fail("{} is not an action", quote(text));
  return text == "Pass" ? Action::pass : Action::drop;
}

void read_cluster_rules(std::string_view direction, JsonValue list, std::vector<OrderedRule>& rules,
                        std::string& problem) {
  list.elements([&](JsonValue object) {
    OrderedRule rule{.first = rules.size(), .last = rules.size()};
    std::string cause;
    object.fields([&](std::string_view field, JsonValue value) {
      try {
        if (field == "name") rule.name = value.text();
        if (field == "action") rule.action = read_action(value.text());
        if (field == "from" || field == "to")
          value.elements([&](JsonValue peer) { read_cluster_peer(peer, rule); });
        if (field == "ports" || field == "protocols")
          value.elements([&](JsonValue port) { read_cluster_port(port, rule.ports); });
      } catch (const Error& error) {
        cause = error.what();
      }
    });
    if (!cause.empty()) {
      rule.ports = {};
      rule.fail_closed(fmt::format("{}[{}]", direction, rule.first), cause, problem);
    }
    sort_unique(rule.peers.pods);
    sort_unique(rule.peers.domains);
    sort_unique(rule.ports.names);
    rule.ports.ranges = merged(std::move(rule.ports.ranges));
    rules.push_back(std::move(rule));
  });
}

void read_cluster_spec(std::string_view field, JsonValue value, ClusterPolicy& policy) {
  if (field == "ingress") read_cluster_rules(field, value, policy.ingress, policy.problem);
  if (field == "egress") read_cluster_rules(field, value, policy.egress, policy.problem);
  if (field == "priority")
    policy.priority =
        static_cast<int>(std::clamp<std::int64_t>(value.integer(), 0, ClusterPolicy::kLastPriority));
  if (field == "tier") {
    const std::string_view tier = value.text();
    if (tier != "Admin" && tier != "Baseline") fail("{} is not a tier", quote(tier));
    policy.is_baseline = tier == "Baseline";
  }
  if (field != "subject") return;
  bool is_known = false;
  value.fields(
      [&](std::string_view name, JsonValue pods) { is_known |= read_pods(name, pods, policy.subject); });
  if (!is_known) fail("it has neither namespaces nor pods");
}

// Without knowing whom or in which order, nothing can safely be let through.
void keep_only_denials(std::vector<OrderedRule>& rules) {
  std::erase_if(rules, [](const OrderedRule& rule) { return rule.action == Action::allow; });
  for (OrderedRule& rule : rules) rule.action = Action::drop;
}

}  // namespace

ClusterPolicy ClusterPolicy::read(const kube::Resource& kind, JsonValue object, kube::Head& head) {
  ClusterPolicy policy{.kind = &kind};
  std::string failure;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "creationTimestamp") policy.created = value.text();
    if (section == "metadata" && field == "annotations") {
      value.field(kAclLogging, [&](JsonValue text) {
        policy.logging = AclLogging::parse(text.text(), policy.logging_problem);
      });
    }
    try {
      if (section == "spec") read_cluster_spec(field, value, policy);
    } catch (const Error& error) {
      failure = fmt::format("its {} cannot be read, so it only denies, for all pods that it may mean: {}",
                            field, error.what());
    }
  });
  policy.uid = head.uid;
  if (&kind == &kBaselineAdminNetworkPolicies) {
    policy.is_baseline = true;
    policy.priority = kLastPriority + 1;
  }
  if (failure.empty()) return policy;
  policy.problem = failure;
  keep_only_denials(policy.ingress);
  keep_only_denials(policy.egress);
  return policy;
}

}  // namespace ovenbird::network
