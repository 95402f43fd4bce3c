#include "preview/access.hpp"

#include "network/policy/node_peers.hpp"

namespace ovenbird::preview {
namespace {

using network::Direction;

constexpr std::size_t kShortProfile = 12;

}  // namespace

Access::Access(const Change& change, const Settings& settings, const Ends& ends,
               const Both<Lowering>& lowerings)
    : ends_(ends),
      lowerings_(lowerings),
      hosts_namespace_(settings.config.host_network_namespace),
      hosts_labels_{change.before.labels_of(hosts_namespace_), change.after.labels_of(hosts_namespace_)} {
  const bool have_hosts_changed = hosts_labels_[0] != nullptr && *hosts_labels_[0] != *hosts_labels_[1];
  for (const End& end : ends.all) {
    const bool is_host = end.kind == End::Kind::node || end.kind == End::Kind::node_ports;
    has_changed_.push_back(end.kind == End::Kind::pods ? ends.classes[end.pod_class].has_changed
                                                       : is_host && have_hosts_changed);
  }
  for (const bool is_after : {false, true}) add_rules(lowerings[is_after], is_after);
}

void Access::add_rules(const Lowering& lowering, bool is_after) {
  std::vector<std::vector<Rule*>> lists(2 * ends_.classes.size());
  for (const auto& [rule, classes] : lowering.rules) {
    const auto [at, is_new] = rules_.try_emplace(
        {rule.tier, rule.priority, rule.direction, rule.action, rule.peers, rule.ports}, Rule{&rule});
    if (is_new) at->second.prefixes = {rule.peers.prefixes(Family::v4), rule.peers.prefixes(Family::v6)};
    for (const std::size_t number : classes)
      lists[2 * number + static_cast<int>(rule.direction)].push_back(&at->second);
  }
  for (std::vector<Rule*>& list : lists) {
    sort_unique(list);
    profiles_by_class_[is_after].push_back(&profiles_.try_emplace(list, Profile{list}).first->second);
  }
}

Access::Profile& Access::profile(std::size_t pod_class, Direction direction, bool is_after) const {
  return *profiles_by_class_[is_after][2 * pod_class + static_cast<int>(direction)];
}

bool Access::may_differ(std::size_t end, Direction direction) const {
  const End& own = ends_.all[end];
  if (has_changed_[end] != 0 || own.kind != End::Kind::pods) return has_changed_[end] != 0;
  const auto is_blocked = [&](bool is_after) {
    return lowerings_[is_after].egress[own.pod_class][own.address.family()].is_blocked();
  };
  return &profile(own.pod_class, direction, false) != &profile(own.pod_class, direction, true) ||
         (direction == Direction::egress && is_blocked(false) != is_blocked(true));
}

network::Connection Access::connection_to(std::size_t peer, bool is_after) const {
  const End& end = ends_.all[peer];
  const bool is_pod = end.kind == End::Kind::pods;
  return {.peer_address = end.address,
          .peer = is_pod ? &ends_.classes[end.pod_class].pod[is_after] : nullptr,
          .peer_is_outside = !is_pod && end.is_destination,
          .peer_name = end.name};
}

bool Access::has_peer(Rule& rule, std::size_t peer, bool is_after) {
  const network::PolicyPeers& peers = rule.lowered->peers;
  if (peers.any) return true;
  const auto find_out = [&] {
    const End& end = ends_.all[peer];
    const auto has_hosts = [&](const network::PodSelection& selection) {
      return selects_hosts(selection, hosts_namespace_, *hosts_labels_[is_after]);
    };
    return network::has_peer(peers, rule.prefixes[end.address.family()], connection_to(peer, is_after)) ||
           (!end.is_destination && hosts_labels_[is_after] != nullptr &&
            std::ranges::any_of(peers.pods, has_hosts));
  };
  if (peers.pods.empty()) return find_out();
  rule.has_peer.resize(2 * ends_.all.size());
  std::optional<bool>& known = rule.has_peer[slot(peer, is_after)];
  if (!known) known = find_out();
  return *known;
}

Access::Match& Access::match(Profile& rules, std::size_t peer, bool is_after) {
  const bool is_long = rules.rules.size() > kShortProfile;
  if (is_long) rules.matches.resize(2 * ends_.all.size());
  if (is_long && rules.matches[slot(peer, is_after)] != nullptr) return *rules.matches[slot(peer, is_after)];
  Match* found = &matches_.front();
  for (Rule* rule : rules.rules) {
    if (!has_peer(*rule, peer, is_after)) continue;
    Match*& longer = found->longer[rule];
    if (longer == nullptr)
      longer = &matches_.emplace_back(
          Match{rule, found, found->names_ports || !rule->lowered->ports.names.empty()});
    found = longer;
  }
  if (is_long) rules.matches[slot(peer, is_after)] = found;
  return *found;
}

// The verdict is the same from one port that a rule mentions to the next.
PortSets::Id Access::judge(const Match& match, network::Connection connection) {
  std::vector<network::AclRule> rules;
  std::vector<std::pair<Protocol, int>> edges;
  const auto add_edges = [&](Protocol protocol, int first, int last) {
    append(edges, std::array{std::pair(protocol, std::max(first, 1)), std::pair(protocol, last + 1)});
  };
  for (const Protocol protocol : kProtocols) add_edges(protocol, 1, 65535);
  for (const Match* each = &match; each->rule != nullptr; each = each->earlier) {
    const network::AclRule& rule = *each->rule->lowered;
    rules.push_back(
        {rule.tier, rule.priority, rule.direction, {connection.pod}, {}, rule.ports, rule.action});
    for (const network::PortRange& range : rule.ports.ranges)
      add_edges(range.protocol, range.first, range.last);
  }
  const network::SelectedPod* server =
      connection.direction == Direction::ingress ? connection.pod : connection.peer;
  if (match.names_ports && server != nullptr) {
    for (const network::NamedPort& port : server->traits->ports)
      add_edges(port.protocol, port.number, port.number);
  }
  sort_unique(edges);

  const auto is_allowed = [&] {
    const network::AclRule* deciding = verdict(rules, connection);
    return deciding == nullptr || deciding->action != network::Action::drop;
  };
  std::vector<network::PortRange> open;
  if (is_allowed()) open.push_back({kNoPorts, 0, 0});
  for (std::size_t at = 0; at + 1 < edges.size(); ++at) {
    const auto [protocol, first] = edges[at];
    if (first > 65535) continue;
    connection.protocol = protocol;
    connection.port = static_cast<std::uint16_t>(first);
    if (is_allowed())
      open.push_back({protocol, connection.port, static_cast<std::uint16_t>(edges[at + 1].second - 1)});
  }
  return ports.of(std::move(open));
}

PortSets::Id Access::side(const End& own, Direction direction, std::size_t peer, bool is_after) {
  if (own.kind != End::Kind::pods) return PortSets::kAll;
  Match& found = match(profile(own.pod_class, direction, is_after), peer, is_after);
  if (found.allowed) return *found.allowed;
  network::Connection connection = connection_to(peer, is_after);
  connection.direction = direction;
  connection.pod = &ends_.classes[own.pod_class].pod[is_after];
  if (!found.names_ports) return found.allowed.emplace(judge(found, connection));
  static const network::PodTraits no_pod;
  const network::SelectedPod* server = direction == Direction::ingress ? connection.pod : connection.peer;
  const auto [at, is_new] =
      found.allowed_by_ports.try_emplace((server != nullptr ? *server->traits : no_pod).ports);
  if (is_new) at->second = judge(found, connection);
  return at->second;
}

PortSets::Id Access::allowed(std::size_t source, std::size_t destination, bool is_after) {
  const End& from = ends_.all[source];
  const End& to = ends_.all[destination];
  // A pod can always reach itself, and its own node can always reach it.
  if (source == destination && ends_.classes[from.pod_class].members.size() == 1) return PortSets::kAll;
  if (from.kind == End::Kind::node && from.node == to.node) return PortSets::kAll;
  if (from.kind == End::Kind::pods && (to.kind == End::Kind::outside || to.kind == End::Kind::name) &&
      lowerings_[is_after].egress[from.pod_class][from.address.family()].is_blocked())
    return PortSets::kNone;
  const PortSets::Id out = side(from, Direction::egress, destination, is_after);
  return out == PortSets::kNone ? out : ports.both(out, side(to, Direction::ingress, source, is_after));
}

Access::Difference Access::difference(std::size_t source, std::size_t destination) {
  const PortSets::Id before = allowed(source, destination, false);
  const PortSets::Id after = allowed(source, destination, true);
  return {ports.without(before, after), ports.without(after, before)};
}

}  // namespace ovenbird::preview
