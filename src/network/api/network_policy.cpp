#include "network/api/network_policy.hpp"

#include <map>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "network/api/view_reading.hpp"
#include "network/model/limits.hpp"

namespace ovenbird::network {
namespace {

// A block with a part that cannot be read admits nobody.
void read_block(JsonValue object, std::vector<IpBlock>& blocks) {
  std::optional<Subnet> range;
  std::vector<Subnet> holes;
  bool understood = true;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "cidr") range = Subnet::parse(value.text());
    if (field != "except") return;
    value.elements([&](JsonValue item) {
      const auto hole = Subnet::parse(item.text());
      if (hole) holes.push_back(*hole);
      understood &= hole.has_value();
    });
  });
  if (range && understood) blocks.push_back({range->network(), merged(std::move(holes))});
}

// The policy's own namespace is filled in later, since `metadata` may follow `spec`.
const Symbol& own_namespace() {
  static const Symbol stand_in(".");
  return stand_in;
}

void read_peer(JsonValue object, PolicyPeers& peers) {
  peers.any = false;
  PodSelection selection{.name_space = own_namespace()};
  bool selects = false;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "ipBlock") read_block(value, peers.blocks);
    if (field != "podSelector" && field != "namespaceSelector") return;
    selects = true;
    (field == "podSelector" ? selection.pods : selection.namespaces) = kube::Selector::read(value);
    if (field == "namespaceSelector") selection.name_space = {};
  });
  if (selects) peers.pods.push_back(std::move(selection));
}

void read_rule_port(JsonValue object, PolicyRule& rule) {
  rule.ports.any = false;
  Protocol protocol = Protocol::tcp;
  std::optional<std::uint16_t> number;
  std::uint16_t end = 0;
  Symbol name;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "protocol") protocol = read_protocol(value);
    if (field == "endPort") end = read_port_number(value);
    if (field != "port") return;
    if (value.type() == JsonValue::Type::string) {
      name = value.text();
      if (name.empty() || !is_made_of(name.view(), "-")) fail("{} is not a port's name", quote(name.view()));
    } else {
      number = read_port_number(value);
    }
  });
  if (!name.empty()) {
    rule.ports.names.push_back({name, protocol});
  } else {
    rule.ports.ranges.push_back(number ? PortRange{protocol, *number, std::max(*number, end)}
                                       : PortRange{protocol});
  }
}

std::vector<PolicyRule> read_rules(JsonValue list, std::string& problem) {
  std::vector<PolicyRule> rules;
  std::size_t index = 0;
  list.elements([&](JsonValue object) {
    PolicyRule rule{.index = index++};
    try {
      object.fields([&](std::string_view field, JsonValue items) {
        if (field == "from" || field == "to")
          items.elements([&](JsonValue peer) { read_peer(peer, rule.peers); });
        if (field == "ports") items.elements([&](JsonValue port) { read_rule_port(port, rule); });
      });
      rules.push_back(std::move(rule));
    } catch (const Error& error) {
      problem = fmt::format("a rule cannot be read, and allows nothing: {}", error.what());
    }
  });
  return rules;
}

// Merges the blocks without exceptions, and drops those that they contain.
void merge_blocks(std::vector<IpBlock>& blocks) {
  std::vector<Subnet> whole;
  for (const IpBlock& block : blocks) {
    if (block.except.empty()) whole.push_back(block.cidr);
  }
  whole = merged(std::move(whole));
  std::erase_if(blocks, [&](const IpBlock& block) {
    const auto next = std::ranges::upper_bound(whole, block.cidr.address, {}, &Subnet::address);
    return next != whole.begin() && std::prev(next)->contains(block.cidr);
  });
  for (const Subnet& network : whole) blocks.push_back({network});
  sort_unique(blocks);
}

PolicyPorts all_ports(std::span<const PolicyRule::Part> parts) {
  PolicyPorts all{.any = false};
  for (const PolicyRule::Part& part : parts) {
    if (part.ports.any) return {};
    append(all.ranges, part.ports.ranges);
    append(all.names, part.ports.names);
  }
  all.ranges = merged(std::move(all.ranges));
  sort_unique(all.names);
  return all;
}

// Rules with the same peers become one. `room` is how many more prefixes are worth counting.
std::vector<PolicyRule> merge_rules(std::vector<PolicyRule> rules, const Symbol& own, std::size_t& room) {
  std::map<PolicyPeers, std::vector<PolicyRule::Part>> by_peers;
  for (PolicyRule& rule : rules) {
    for (PodSelection& selection : rule.peers.pods) {
      if (!selection.name_space.empty()) selection.name_space = own;
      settle_namespace(selection);
    }
    sort_unique(rule.peers.pods);
    merge_blocks(rule.peers.blocks);
    by_peers[std::move(rule.peers)].push_back({rule.index, std::move(rule.ports)});
  }
  std::vector<PolicyRule> kept;
  kept.reserve(by_peers.size());
  for (auto& [peers, parts] : by_peers) {
    PolicyRule& rule = kept.emplace_back(PolicyRule{peers, all_ports(parts), parts.front().index});
    for (const IpBlock& block : peers.blocks) {
      const std::size_t count = subtract(block.cidr, block.except, room + 1).size();
      (block.cidr.family() == Family::v4 ? rule.peers.v4_prefixes : rule.peers.v6_prefixes) +=
          count > room ? kMaxPrefixes : count;
      room -= std::min(room, count);
    }
    if (parts.size() == 1 || parts.size() > PolicyRule::kMaxParts) continue;
    for (const PolicyRule::Part& part : parts) rule.parts.push_back({part.index, all_ports({&part, 1})});
  }
  return kept;
}

}  // namespace

void settle_namespace(PodSelection& selection) {
  const auto& asked = selection.namespaces.requirements;
  if (asked.size() == 1 && asked[0].key.str() == "kubernetes.io/metadata.name" &&
      asked[0].test == kube::Selector::Requirement::Operator::in && asked[0].values.size() == 1 &&
      !asked[0].values[0].empty() && asked[0].values[0].view().size() <= 63 &&
      is_made_of(asked[0].values[0].view(), "-")) {
    selection.name_space = asked[0].values[0];
    selection.namespaces = {};
  }
}

std::vector<Subnet> PolicyPeers::prefixes(Family family) const {
  std::vector<Subnet> all;
  for (const IpBlock& block : blocks) {
    if (block.cidr.family() == family) append(all, subtract(block.cidr, block.except));
  }
  return merged(std::move(all));
}

NetworkPolicy NetworkPolicy::read(JsonValue object, kube::Head& head) {
  NetworkPolicy policy;
  std::vector<PolicyRule> ingress;
  std::vector<PolicyRule> egress;
  std::vector<std::string_view> types;
  bool has_egress = false;
  std::string failure;
  const auto read_spec = [&](std::string_view field, JsonValue value) {
    if (field == "podSelector") policy.pods = kube::Selector::read(value);
    if (field == "ingress") ingress = read_rules(value, policy.problem);
    if (field == "egress") {
      std::string problem;
      egress = read_rules(value, problem);
      has_egress = !egress.empty() || !problem.empty();
      if (!problem.empty()) policy.problem = problem;
    }
    if (field == "policyTypes") value.elements([&](JsonValue type) { types.push_back(type.text()); });
  };
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "creationTimestamp") policy.created = value.text();
    note_ignored(section, field, value, policy.ignored);
    try {
      if (section == "spec") read_spec(field, value);
    } catch (const Error& error) {
      failure =
          fmt::format("its {} cannot be read, so it isolates and allows nothing: {}", field, error.what());
      has_egress = true;
      if (field == "policyTypes") types.clear();
    }
  });
  policy.uid = head.uid;
  policy.has_too_long_a_selector = policy.pods.requirements.size() > kMaxRequirements;
  if (policy.has_too_long_a_selector) policy.pods = {};
  if (!failure.empty()) {
    policy.problem = failure;
    ingress.clear();
    egress.clear();
  }
  std::size_t room = kMaxPrefixes;
  if (types.empty() ? has_egress : contains(types, "Egress"))
    policy.egress = merge_rules(std::move(egress), head.key.name_space, room);
  if (types.empty() || contains(types, "Ingress"))
    policy.ingress = merge_rules(std::move(ingress), head.key.name_space, room);
  return policy;
}

}  // namespace ovenbird::network
