#include "network/api/egress_firewall.hpp"

#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

// Up to here each rule has its own ACLs, so that logs and traces can name it.
constexpr std::size_t kMostUnmergedRules = 100;

void read_destination(JsonValue object, OrderedRule& rule) {
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "cidrSelector") rule.peers.blocks.push_back({Subnet::from(trim(value.text())).network()});
    if (field == "dnsName")
      rule.peers.domains.push_back(DomainPattern::from(value.text(), DomainPattern::Wildcard::one_label));
    if (field == "nodeSelector") rule.nodes.push_back(kube::Selector::read(value));
  });
}

PolicyPorts read_firewall_ports(JsonValue list) {
  std::vector<PortRange> ranges;
  list.elements([&](JsonValue object) {
    PortRange& range = ranges.emplace_back();
    object.fields([&](std::string_view field, JsonValue value) {
      if (field == "protocol") range.protocol = read_protocol(value);
      if (field == "port") range.first = range.last = read_port_number(value);
    });
    if (range.last == 0) fail("a port is not from 1 to 65535");
  });
  return {ranges.empty(), merged(ranges)};
}

OrderedRule read_firewall_rule(JsonValue object, std::size_t index, std::string& problem) {
  OrderedRule rule{.first = index, .last = index};
  std::string cause;
  object.fields([&](std::string_view field, JsonValue value) {
    try {
      if (field == "type" && value.text() == "Allow") rule.action = Action::allow;
      if (field == "to") read_destination(value, rule);
      if (field == "ports") rule.ports = read_firewall_ports(value);
    } catch (const Error& error) {
      cause = error.what();
    }
  });
  if (cause.empty() && rule.peers.blocks.empty() && rule.peers.domains.empty() && rule.nodes.empty())
    cause = "it has no cidrSelector, dnsName or nodeSelector";
  if (!cause.empty()) rule.fail_closed(fmt::format("egress[{}]", index), cause, problem);
  return rule;
}

// Neighbours that differ only in their destinations become one rule.
std::vector<OrderedRule> merge_neighbours(std::vector<OrderedRule> rules) {
  std::vector<OrderedRule> kept;
  for (OrderedRule& rule : rules) {
    if (kept.empty() || kept.back().action != rule.action || kept.back().ports != rule.ports) {
      kept.push_back(std::move(rule));
      continue;
    }
    OrderedRule& all = kept.back();
    all.last = rule.last;
    all.peers.any |= rule.peers.any;
    append(all.peers.blocks, rule.peers.blocks);
    append(all.peers.domains, rule.peers.domains);
    append(all.nodes, rule.nodes);
  }
  for (OrderedRule& rule : kept) {
    sort_unique(rule.peers.domains);
    sort_unique(rule.nodes);
  }
  return kept;
}

}  // namespace

EgressFirewall EgressFirewall::read(JsonValue object, kube::Head& head) {
  EgressFirewall firewall;
  std::vector<OrderedRule>& rules = firewall.rules;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section != "spec" || field != "egress") return;
    value.elements([&](JsonValue item) {
      if (rules.size() < kMaxFirewallRules) {
        rules.push_back(read_firewall_rule(item, rules.size(), firewall.problem));
      } else if (rules.size() == kMaxFirewallRules) {
        rules.push_back({.peers = {}, .first = kMaxFirewallRules, .last = kMaxFirewallRules});
        firewall.problem = fmt::format("it has more than {} rules, so what those do not decide is denied",
                                       kMaxFirewallRules);
      }
    });
  });
  if (head.key.name != kOnlyName) return {.uid = head.uid, .problem = kNotTheOnlyName};
  firewall.uid = head.uid;
  if (rules.size() > kMostUnmergedRules) rules = merge_neighbours(std::move(rules));
  return firewall;
}

}  // namespace ovenbird::network
