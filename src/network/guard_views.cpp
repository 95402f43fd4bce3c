#include "network/guard_views.hpp"

#include "base/containers.hpp"
#include "network/matches.hpp"
#include "network/view_reading.hpp"

namespace ovenbird::network {
namespace {

// A block with a part that cannot be read admits nobody.
void read_block(JsonValue object, std::vector<Subnet>& blocks) {
  std::optional<Subnet> range;
  std::vector<Subnet> holes;
  bool understood = true;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "cidr") range = Subnet::parse(value.text());
    if (field != "except") return;
    value.elements([&](JsonValue item) {
      const auto hole = Subnet::parse(item.text());
      if (hole) holes.push_back(hole->network());
      understood &= hole.has_value();
    });
  });
  if (!range || !understood) return;
  for (const Subnet& part : subtract(range->network(), holes)) blocks.push_back(part);
}

// The policy's own namespace is filled in later, since `metadata` may follow `spec`.
const Symbol& own_namespace() {
  static const Symbol stand_in(".");
  return stand_in;
}

void read_peer(JsonValue object, PolicyRule& rule) {
  rule.any_peer = false;
  PodSelection selection{.name_space = own_namespace()};
  bool selects = false;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "ipBlock") read_block(value, rule.blocks);
    if (field != "podSelector" && field != "namespaceSelector") return;
    selects = true;
    (field == "podSelector" ? selection.pods : selection.namespaces) = kube::Selector::read(value);
    if (field == "namespaceSelector") selection.name_space = {};
  });
  if (selects) rule.pods.push_back(std::move(selection));
}

void read_rule_port(JsonValue object, PolicyRule& rule) {
  rule.any_port = false;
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
    } else {
      number = read_port_number(value);
    }
  });
  if (!name.empty()) {
    rule.names.push_back({name, protocol});
  } else {
    rule.ranges.push_back(number ? PortRange{protocol, *number, std::max(*number, end)}
                                 : PortRange{protocol});
  }
}

std::vector<PolicyRule> read_rules(JsonValue list) {
  std::vector<PolicyRule> rules;
  list.elements([&](JsonValue object) {
    PolicyRule& rule = rules.emplace_back();
    object.fields([&](std::string_view field, JsonValue items) {
      if (field == "from" || field == "to") items.elements([&](JsonValue peer) { read_peer(peer, rule); });
      if (field == "ports") items.elements([&](JsonValue port) { read_rule_port(port, rule); });
    });
    sort_unique(rule.blocks);
    sort_unique(rule.ranges);
    sort_unique(rule.names);
  });
  return rules;
}

// kubernetes.io/metadata.name is the usual way to name a namespace, and should share with the plain one.
void settle_namespace(PodSelection& selection, const Symbol& own) {
  const auto& asked = selection.namespaces.requirements;
  if (!selection.name_space.empty()) {
    selection.name_space = own;
  } else if (asked.size() == 1 && asked[0].key.str() == "kubernetes.io/metadata.name" &&
             asked[0].test == kube::Selector::Requirement::Operator::in && asked[0].values.size() == 1 &&
             !asked[0].values[0].empty()) {
    selection.name_space = asked[0].values[0];
    selection.namespaces = {};
  }
}

void read_item(JsonValue object, std::vector<EgressIp::Item>& items) {
  std::string node;
  std::optional<IpAddress> address;
  object.fields([&](std::string_view field, JsonValue value) {
    if (field == "node") node = value.text();
    if (field == "egressIP") address = IpAddress::parse(value.text());
  });
  if (address) items.push_back({std::move(node), *address});
}

}  // namespace

Namespace Namespace::read(JsonValue object, kube::Head& head) {
  Namespace view;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "labels") view.labels = kube::read_labels(value);
  });
  return view;
}

NetworkPolicy NetworkPolicy::read(JsonValue object, kube::Head& head) {
  NetworkPolicy policy;
  std::vector<PolicyRule> ingress;
  std::vector<PolicyRule> egress;
  std::vector<std::string_view> types;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section != "spec") return;
    if (field == "podSelector") policy.pods = kube::Selector::read(value);
    if (field == "ingress") ingress = read_rules(value);
    if (field == "egress") egress = read_rules(value);
    if (field == "policyTypes") value.elements([&](JsonValue type) { types.push_back(type.text()); });
  });
  for (auto* rules : {&ingress, &egress}) {
    for (PolicyRule& rule : *rules) {
      for (PodSelection& selection : rule.pods) settle_namespace(selection, head.key.name_space);
      sort_unique(rule.pods);
    }
  }
  if (types.empty() ? !egress.empty() : contains(types, "Egress")) policy.egress = std::move(egress);
  if (types.empty() || contains(types, "Ingress")) policy.ingress = std::move(ingress);
  return policy;
}

EgressIp EgressIp::read(JsonValue object, kube::Head& head) {
  EgressIp view;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata") {
      if (field == "uid") view.uid = value.text();
      if (field == "creationTimestamp") view.created = value.text();
    } else if (section == "spec") {
      if (field == "egressIPs")
        value.elements([&](JsonValue item) { view.addresses.emplace_back(item.text()); });
      if (field == "namespaceSelector") view.selection.namespaces = kube::Selector::read(value);
      if (field == "podSelector") view.selection.pods = kube::Selector::read(value);
    } else if (section == "status") {
      if (field == "items") value.elements([&](JsonValue item) { read_item(item, view.items); });
      if (field == "enforced") view.enforced = value.boolean();
    }
  });
  view.resource_version = head.resource_version;
  sort_unique(view.items);
  if (!view.items.empty()) view.enforced = true;
  return view;
}

const EgressIp::Item* EgressIp::item_on(const std::string& node) const {
  const auto found = std::ranges::find(items, node, &Item::node);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace ovenbird::network
