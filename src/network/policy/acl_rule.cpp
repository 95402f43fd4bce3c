#include "network/policy/acl_rule.hpp"

#include "base/text.hpp"
#include "network/model/matches.hpp"
#include "network/model/ovn_tables.hpp"

namespace ovenbird::network {
namespace {

// Writes rules as port groups and ACLs. PolicyCost estimates what this puts out.
class AclWriter {
 public:
  using UseSet = std::function<std::vector<std::uint16_t>(const PeerQuery&)>;
  AclWriter(const AddressPlan& plan, ovsdb::Rows& rows, const UseSet& use_set)
      : plan_(plan), rows_(rows), use_set_(use_set) {}

  void add(const AclRule& rule) {
    rule_ = &rule;
    group_ = &group_of(rule);
    if (rule.action == AclRule::Action::drop && rule.peers.any && rule.ports.any) return add_acl("ip");

    std::vector<Subnet> prefixes;
    for (const Family family : plan_.families()) append(prefixes, rule.peers.prefixes(family));
    std::ranges::sort(prefixes);
    if (rule.direction == Direction::egress) {
      for (const PortName& port : rule.ports.names) add_peers_named_port(prefixes, port);
      if (!rule.ports.any && rule.ports.ranges.empty()) return;
    }
    for (const Family family : plan_.families()) {
      const std::vector<std::string> peers = peers_matches(prefixes, family);
      add_numbered_ports(peers);
      if (rule.direction == Direction::egress) continue;
      for (const PortName& port : rule.ports.names) add_own_named_port(peers, port, family);
    }
  }

  void add_shared_acls() {
    for (const auto& [acl, groups] : shared_) {
      const std::string names = join(groups, ", ", [](const Group* group) { return "@" + group->name; });
      if (groups.size() == 1) {
        write(acl, *groups.front(), names);
      } else {
        write(acl, *groups.front(), "{" + names + "}")
            .set_map("external_ids", {{"ovenbird-owner", rows_.owner}, {"ovenbird-shared", "true"}});
      }
    }
  }

 private:
  struct Group {
    std::string name;
    ovsdb::StringMap external_ids;
    ovsdb::RowId id;
    std::set<const SelectedPod*> pods;
  };
  using Acl = std::tuple<Direction, std::int64_t, AclRule::Action, std::string>;

  Group& group_of(const AclRule& rule) {
    const auto& [kind, about] = rule.origin;
    Group& group = groups_[rule.origin];
    if (group.name.empty()) {
      group.name = set_name(kind, rows_.owner + "\n" + about);
      group.external_ids = {{"ovenbird-owner", rows_.owner}, {"ovenbird-" + kind, about}};
      group.id = rows_.add(nb::kPortGroup, group.name).set_map("external_ids", group.external_ids).id();
    }
    for (const SelectedPod* pod : rule.subjects) {
      if (!group.pods.insert(pod).second) continue;
      const Attachment attachment{*pod->key, plan_.pod_network.name};
      rows_.attach(group.id, "ports",
                   ovsdb::RowId::of(kPodOwner.name(*pod->key), nb::kSwitchPort, attachment.port_name()));
    }
    return group;
  }

  void add_acl(const std::string& match, bool is_shared = false) {
    const Acl acl{rule_->direction, static_cast<int>(rule_->tier) + rule_->priority, rule_->action, match};
    if (is_shared) return shared_[acl].push_back(group_);
    write(acl, *group_, "@" + group_->name);
  }

  ovsdb::Row& write(const Acl& acl, const Group& holder, const std::string& ports) {
    const auto& [direction, priority, action, match] = acl;
    const bool ingress = direction == Direction::ingress;
    const char* verb = action == AclRule::Action::allow ? "allow-related" : "drop";
    const std::string whole = fmt::format("{} == {} && {}", ingress ? "outport" : "inport", ports, match);
    ovsdb::Row& row = rows_.add(holder.id, "acls", nb::kAcl, fmt::format("{} {} {}", priority, verb, whole))
                          .set("direction", ingress ? "to-lport" : "from-lport")
                          .set("priority", priority)
                          .set("match", whole)
                          .set("action", verb)
                          .set_map("external_ids", holder.external_ids);
    return ingress ? row : row.set_map("options", {{"apply-after-lb", "true"}});
  }

  // None when the rule has no peer in the family.
  std::vector<std::string> peers_matches(const std::vector<Subnet>& prefixes, Family family) const {
    const PolicyPeers& peers = rule_->peers;
    if (peers.any || contains(prefixes, Subnet::everything(family))) return {ovn_ip(family)};
    std::vector<std::string> items = transformed(peers.pods, [&](const PodSelection& selection) {
      const PeerQuery query{selection};
      use_set_(query);
      return "$" + address_set(query.set_stem(), family);
    });
    append(items, transformed(of_family(prefixes, family), &Subnet::str));
    const std::string field =
        fmt::format("{}.{}", ovn_ip(family), rule_->direction == Direction::ingress ? "src" : "dst");
    std::vector<std::string> matches;
    for (const auto list : in_lists(items))
      matches.push_back(fmt::format("{} == {{{}}}", field, join(list, ", ")));
    if (peers.outside == family)
      matches.push_back(field + " == $" + plan_.pod_network.outside_set_name(family));
    return matches;
  }

  void add_numbered_ports(const std::vector<std::string>& peers) {
    const auto add_for_all = [&](const std::string& ports) {
      for (const std::string& some : peers) add_acl(some + ports, rule_->is_shared);
    };
    if (rule_->ports.any) add_for_all("");
    for (const Protocol protocol : kProtocols) {
      const std::vector<MaskedPort> ports = masked_ports(rule_->ports.ranges, protocol);
      for (const auto list : in_lists(ports)) add_for_all(" && " + ports_match(protocol, list));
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
    for (const PeerQuery& query : queries) {
      const std::string stem = query.set_stem();
      for (const std::uint16_t number : use_set_(query)) {
        for (const Family family : plan_.families())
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
  const UseSet& use_set_;
  std::map<AclRule::Origin, Group> groups_;
  std::map<Acl, std::vector<const Group*>> shared_;
  const AclRule* rule_ = nullptr;
  const Group* group_ = nullptr;
};

bool has_peer(const PolicyPeers& peers, const Connection& connection) {
  const IpAddress& address = connection.peer_address;
  const auto selects = [&](const PodSelection& selection) { return connection.peer->is_in(selection); };
  return peers.any || (connection.peer_is_outside && peers.outside == address.family()) ||
         covers(peers.prefixes(address.family()), address) ||
         (connection.peer != nullptr && std::ranges::any_of(peers.pods, selects));
}

bool has_port(const PolicyPorts& ports, const Connection& connection) {
  const SelectedPod* server = connection.direction == Direction::ingress ? connection.pod : connection.peer;
  const auto in_range = [&](const PortRange& range) {
    return range.protocol == connection.protocol && range.first <= connection.port &&
           connection.port <= range.last;
  };
  const auto by_name = [&](const PortName& port) {
    return port.protocol == connection.protocol && server != nullptr && !server->is_orphan() &&
           contains(server->traits->ports_named(port.name, port.protocol), connection.port);
  };
  return ports.any || std::ranges::any_of(ports.ranges, in_range) ||
         std::ranges::any_of(ports.names, by_name);
}

}  // namespace

void add_acls(const AddressPlan& plan, std::span<const AclRule> rules, ovsdb::Rows& rows,
              const AclWriter::UseSet& use_set) {
  AclWriter writer(plan, rows, use_set);
  for (const AclRule& rule : rules) writer.add(rule);
  writer.add_shared_acls();
}

const AclRule* verdict(std::span<const AclRule> rules, const Connection& connection) {
  const AclRule* best = nullptr;
  for (const AclRule& rule : rules) {
    if (rule.direction == connection.direction && contains(rule.subjects, connection.pod) &&
        (best == nullptr || std::pair(rule.tier, rule.priority) > std::pair(best->tier, best->priority)) &&
        has_peer(rule.peers, connection) && has_port(rule.ports, connection))
      best = &rule;
  }
  return best;
}

}  // namespace ovenbird::network
