#include "network/policy/acl_rows.hpp"

#include "base/text.hpp"
#include "network/model/matches.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/policy/domain_sets.hpp"
#include "network/policy/drop_label.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

// Set in the labels of cluster policies' rules, and clear in those of firewalls.
constexpr std::uint32_t kClusterLabel = 1U << 31;

// Below the policies' own, so it decides only if theirs are missing.
constexpr int kSharedIsolationPriority = -2;

struct PortGroup {
  PortGroup(const std::string& owner, const AclRule::Origin& origin)
      : name(set_name(origin.kind, owner + "\n" + origin.name +
                                       (origin.part.empty() ? "" : "\n" + origin.part) +
                                       (origin.network.empty() ? "" : "\non " + origin.network.str()))),
        id(ovsdb::RowId::of(owner, nb::kPortGroup, name)) {}
  // Adds its row.
  PortGroup(const AclRule::Origin& origin, ovsdb::Rows& rows) : PortGroup(rows.owner, origin) {
    external_ids = {{"ovenbird-owner", rows.owner}, {"ovenbird-" + origin.kind, origin.name}};
    rows.add(nb::kPortGroup, name).set_map("external_ids", external_ids);
  }

  void add(const Network& network, std::span<const SelectedPod* const> more, ovsdb::Rows& rows) {
    for (const SelectedPod* pod : more) {
      if (!pods.insert(pod).second) continue;
      const Attachment attachment{*pod->key, network.name};
      rows.attach(id, "ports",
                  pod->port
                      ? *pod->port
                      : ovsdb::RowId::of(kPodOwner.name(*pod->key), nb::kSwitchPort, attachment.port_name()));
    }
  }

  std::string name;
  ovsdb::StringMap external_ids;
  ovsdb::RowId id;
  std::set<const SelectedPod*> pods;
  // For each shared ACL that stands for one of its origin's rules: its name, "=", and the rule's place.
  std::vector<std::string> shared_rules;
};

class AclWriter {
 public:
  AclWriter(const AddressPlan& plan, ovsdb::Rows& rows, const AclContext& context)
      : plan_(plan), rows_(rows), context_(context) {}

  void add(const AclRule& rule) {
    rule_ = &rule;
    group_ = &groups_.try_emplace(rule.origin, rule.origin, rows_).first->second;
    group_->add(plan_.pod_network, rule.subjects, rows_);
    if (rule.action == Action::drop && rule.peers.any && rule.ports.any) return void(add_acl("ip"));

    std::vector<Subnet> prefixes;
    for (const Family family : families()) append(prefixes, rule.peers.prefixes(family));
    std::ranges::sort(prefixes);
    if (rule.direction == Direction::egress) {
      for (const PortName& port : rule.ports.names) add_peers_named_port(prefixes, port);
      if (!rule.ports.any && rule.ports.ranges.empty()) return;
    }
    for (const Family family : families()) {
      const std::vector<std::string> peers = peers_matches(prefixes, family);
      add_numbered_ports(peers, family);
      add_domains(family);
      if (rule.direction == Direction::egress) continue;
      for (const PortName& port : rule.ports.names) add_own_named_port(peers, port, family);
    }
  }

  // `ovenbird trace` goes by these notes from a shared ACL to the policy.
  void note_shared_rules() {
    for (const auto& [origin, group] : groups_) {
      if (origin.part != kSharingPart) continue;
      rows_.added(nb::kPortGroup, group.name)
          .add_entries("external_ids", {{"ovenbird-shared-rules", join(group.shared_rules, ";")}});
    }
  }

  // OVN makes two flows for each peer of an ACL that allows, and one if it passes. So the peers pass, and the
  // next tier allows whatever gets there. Only a log needs the verdict in the same ACL.
  void add(const SharedAcl& acl) {
    AclRule rule = isolation(acl.direction, {}, {"shared", acl.name()}, kSharedIsolationPriority);
    PortGroup group(rule.origin, rows_);
    rule_ = &rule;
    group_ = &group;
    const bool passes = acl.log.severity.empty();
    if (passes) {
      add_acl("ip");
      rule.action = Action::allow;
      write("ip", context_.network_policy_tier + 1, kHighestPriority);
    }
    rule.priority = 1;
    rule.action = passes ? Action::pass : Action::allow;
    rule.log = acl.log;
    add_acl(acl.match);
    rule_ = nullptr;
    group_ = nullptr;
  }

 private:
  std::vector<Family> families() const { return families_on(plan_, rule_->origin.network); }

  // OVN's tier and priority.
  std::pair<std::int64_t, std::int64_t> position_of(const AclRule& rule) const {
    switch (rule.tier) {
      case AclRule::Tier::node: return {0, kZonePriority + rule.priority};
      case AclRule::Tier::firewall: return {0, rule.priority};
      case AclRule::Tier::admin: return {1, rule.priority};
      case AclRule::Tier::network_policy:
        return {context_.network_policy_tier, kNetworkPolicyPriority + rule.priority};
      case AclRule::Tier::baseline: break;
    }
    return {3, rule.priority};
  }

  ovsdb::Row& add_acl(const std::string& match) {
    const auto [tier, priority] = position_of(*rule_);
    return write(match, tier, priority);
  }

  // The first of a namespace's rules gives its name to the log.
  void share_acl(const std::string& match) {
    const SharedAcl& acl = shared_
                               .try_emplace({rule_->direction, match}, rule_->direction, match,
                                            rule_->log.severity.empty() ? AclRule::Log() : rule_->log)
                               .first->second;
    context_.use_shared(acl);
    const std::string name = acl.name();
    PortGroup(kSharedAclOwner.name({.name = name}), {"shared", name})
        .add(plan_.pod_network, rule_->subjects, rows_);
    group_->shared_rules.push_back(name + "=" + rule_->place);
  }

  ovsdb::Row& write(const std::string& match, std::int64_t tier, std::int64_t priority) {
    const AclRule& rule = *rule_;
    const bool ingress = rule.direction == Direction::ingress;
    const char* verb = rule.action == Action::allow  ? "allow-related"
                       : rule.action == Action::drop ? "drop"
                                                     : "pass";
    const std::string whole =
        rule.is_for_all_ports
            ? match
            : fmt::format("{} == @{} && {}", ingress ? "outport" : "inport", group_->name, match);
    // In another tier it is another row, so that it goes even if the database refuses the new one.
    const std::string name =
        fmt::format("{} {} {}{}", priority, verb, whole, tier != 0 ? fmt::format(" in {}", tier) : "");
    // Two rules of a NetworkPolicy may come to the same in one family.
    ovsdb::Row*& written = written_[name];
    if (written != nullptr) return *written;
    ovsdb::StringMap external_ids = group_->external_ids;
    if (!rule.place.empty()) external_ids["ovenbird-rule"] = rule.place;
    ovsdb::Row& row = rows_.add(group_->id, "acls", nb::kAcl, name)
                          .set("direction", ingress ? "to-lport" : "from-lport")
                          .set("tier", tier)
                          .set("priority", priority)
                          .set("match", whole)
                          .set("action", verb)
                          .set_map("external_ids", external_ids);
    written = &row;
    if (rule.action == Action::drop) label_drop(row);
    if (!rule.log.severity.empty()) {
      constexpr std::size_t kLongestName = 63;
      row.set_true("log")
          .set("severity", rule.log.severity.str())
          .set("meter", kLogMeter)
          .set("name", rule.log.name.substr(0, kLongestName));
    }
    return ingress ? row : row.set_map("options", {{"apply-after-lb", "true"}});
  }

  // None when the rule has no peer in the family.
  std::vector<std::string> peers_matches(const std::vector<Subnet>& prefixes, Family family) const {
    const PolicyPeers& peers = rule_->peers;
    if (peers.any || contains(prefixes, Subnet::everything(family))) return {ovn_ip(family)};
    const std::string field =
        fmt::format("{}.{}", ovn_ip(family), rule_->direction == Direction::ingress ? "src" : "dst");
    std::vector<std::string> items;
    std::vector<std::string> matches;
    for (const PodSelection& selection : peers.pods) {
      const PeerQuery query{.selection = selection, .network = rule_->origin.network};
      context_.use_set(query);
      const std::string set = "$" + address_set(query.set_stem(), family);
      // Alone, it is the same in more rules.
      if (rule_->is_shared && context_.is_large(selection)) {
        append(matches, is_among(field, {set}));
      } else {
        items.push_back(set);
      }
    }
    append(items, transformed(of_family(prefixes, family), &Subnet::str));
    append(matches, is_among(field, items));
    if (peers.outside == family)
      matches.push_back(field + " == $" + plan_.pod_network.outside_set_name(family));
    for (const ClusterSubnet& subnet : of_family(plan_.pod_network.subnets, family)) {
      if (!peers.pod_addresses) break;
      matches.push_back(fmt::format("{0} == {1} && {0}[0..{2}] >= {3}", field, subnet.range,
                                    address_bits(family) - subnet.node_length - 1, kFirstPodOffset));
    }
    return matches;
  }

  static std::vector<std::string> is_among(const std::string& field, const std::vector<std::string>& items) {
    return transformed(in_lists(items),
                       [&](auto list) { return fmt::format("{} == {{{}}}", field, join(list, ", ")); });
  }

  // What to add to a match, for each of the ACLs that the rule's numbered ports take.
  std::vector<std::string> and_numbered_ports(Family family) const {
    const std::string more = rule_->only_multicast ? fmt::format(" && {}.mcast", ovn_ip(family)) : "";
    std::vector<std::string> endings;
    if (rule_->ports.any) endings.push_back(more);
    for (const Protocol protocol : kProtocols) {
      const std::vector<MaskedPort> ports = masked_ports(rule_->ports.ranges, protocol);
      for (const auto list : in_lists(ports)) endings.push_back(more + " && " + ports_match(protocol, list));
    }
    return endings;
  }

  void add_numbered_ports(const std::vector<std::string>& peers, Family family) {
    for (const std::string& ports : and_numbered_ports(family)) {
      for (const std::string& some : peers) {
        if (rule_->is_shared) {
          share_acl(some + ports);
        } else {
          add_acl(some + ports);
        }
      }
    }
  }

  // A connection that is let through by name gets a label, by which it goes on once the address has expired.
  // OVN's persist-established would put it beyond the reach of later denials too.
  void add_domains(Family family) {
    const std::vector<DomainPattern>& domains = rule_->peers.domains;
    if (domains.empty()) return;
    std::vector<std::string> matches = is_among(
        fmt::format("{}.dst", ovn_ip(family)),
        transformed(domains, [&](const DomainPattern& each) { return "$" + domain_set(each, family); }));
    std::int64_t label = 0;
    if (rule_->action != Action::drop) {
      const bool is_firewall = rule_->tier == AclRule::Tier::firewall;
      const auto hash =
          static_cast<std::uint32_t>(ovsdb::UuidHash()(ovsdb::Uuid::derive(join(domains, " ")))) | 1U;
      label = is_firewall ? hash & ~kClusterLabel : hash | kClusterLabel;
      const std::string open = fmt::format("{} && ct.est && ct_label.obs_point_id", ovn_ip(family));
      matches.push_back(fmt::format("{} == {}", open, label));
      // A connection has one label, and a cluster policy's replaces the firewall's.
      if (is_firewall) matches.push_back(fmt::format("{0} == {1:#x}/{1:#x}", open, kClusterLabel));
    }
    for (const std::string& ports : and_numbered_ports(family)) {
      for (const std::string& match : matches) {
        ovsdb::Row& row = add_acl(match + ports);
        if (label != 0) row.set("label", label);
      }
    }
  }

  // The name may stand for another number in each subject.
  void add_own_named_port(const std::vector<std::string>& peers, const PortName& port, Family family) {
    std::map<std::uint16_t, std::vector<IpAddress>> by_number;
    for (const SelectedPod* pod : rule_->subjects) {
      for (const std::uint16_t number : pod->traits->ports_named(port.name, port.protocol)) {
        if (const IpAddress* address = first_of(pod->addresses, family))
          by_number[number].push_back(*address);
      }
    }
    for (const auto& [number, addresses] : by_number) {
      // Usually all subjects agree, and then a new pod changes no ACL.
      const std::string only =
          addresses.size() == rule_->subjects.size()
              ? ""
              : fmt::format(" && {}.dst == {{{}}}", ovn_ip(family), join(addresses, ", "));
      for (const std::string& some : peers) add_acl(some + only + and_port(port, number));
    }
  }

  // Only pods have named ports, so "any peer" and IP blocks mean the pods there.
  void add_peers_named_port(const std::vector<Subnet>& prefixes, const PortName& port) {
    std::vector<PeerQuery> queries;
    if (rule_->peers.any) queries.push_back({.port = port});
    if (!rule_->peers.blocks.empty()) queries.push_back({.port = port, .within = prefixes});
    for (const PodSelection& selection : rule_->peers.pods) queries.push_back({selection, port});
    for (PeerQuery& query : queries) {
      query.network = rule_->origin.network;
      const std::string stem = query.set_stem();
      for (const std::uint16_t number : context_.use_set(query)) {
        for (const Family family : families())
          add_acl(fmt::format("{}.dst == ${}{}", ovn_ip(family), address_set(stem, family, number),
                              and_port(port, number)));
      }
    }
  }

  static std::string and_port(const PortName& port, std::uint16_t number) {
    return " && " + ports_match(port.protocol, std::array{MaskedPort{number}});
  }

  const AddressPlan& plan_;
  ovsdb::Rows& rows_;
  const AclContext& context_;
  std::map<AclRule::Origin, PortGroup> groups_;
  // By direction and match.
  std::map<std::pair<Direction, std::string>, SharedAcl> shared_;
  std::map<std::string, ovsdb::Row*> written_;
  const AclRule* rule_ = nullptr;
  PortGroup* group_ = nullptr;
};

}  // namespace

void add_acls(const AddressPlan& plan, std::span<const AclRule> rules, ovsdb::Rows& rows,
              const AclContext& context) {
  AclWriter writer(plan, rows, context);
  for (const AclRule& rule : rules) writer.add(rule);
  writer.note_shared_rules();
}

std::string SharedAcl::name() const {
  return set_name(
      "acl", fmt::format("{}\n{}\n{}\n{}", direction_name(direction), match, log.severity.str(), log.name));
}

void add_shared_acl(const AddressPlan& plan, const SharedAcl& acl, ovsdb::Rows& rows,
                    const AclContext& context) {
  AclWriter(plan, rows, context).add(acl);
}

std::string add_port_group(const Network& network, const AclRule::Origin& origin,
                           std::span<const SelectedPod* const> pods, ovsdb::Rows& rows) {
  PortGroup group(origin, rows);
  group.add(network, pods, rows);
  return group.name;
}

}  // namespace ovenbird::network
