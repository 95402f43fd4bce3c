#include "preview/warnings.hpp"

#include "inspect/terminal.hpp"
#include "network/policy/node_peers.hpp"

namespace ovenbird::preview {
namespace {

using network::Direction;
using network::PodSelection;

// Looks at the objects of one state.
class RuleChecker {
 public:
  RuleChecker(const Change& change, const Settings& settings, const Ends& ends, bool is_after)
      : change_(change),
        state_(change.state(is_after)),
        settings_(settings),
        ends_(ends),
        is_after_(is_after) {}

  // Of all objects, or of those of the change.
  std::vector<Warning> run(bool checks_all) {
    const auto check_each = [&](const auto& objects, const auto& check) {
      for (const auto& [key, object] : objects) {
        object_ = object.reference().str();
        if (checks_all || change_.objects.contains(object_)) check(object);
      }
    };
    check_each(state_.policies, [&](const network::NetworkPolicy& policy) {
      check_policy(policy, {.name_space = policy.key.name_space, .pods = policy.pods, .only_pods = true});
    });
    check_each(state_.cluster_policies,
               [&](const network::ClusterPolicy& policy) { check_policy(policy, policy.subject); });
    check_each(state_.egress_ips,
               [&](const network::EgressIp& object) { select(object.selection, "It selects"); });
    check_each(state_.firewalls, [&](const network::EgressFirewall& firewall) {
      select({.name_space = firewall.key.name_space, .only_pods = true}, "It applies to");
      for (const network::OrderedRule& rule : firewall.rules)
        check_nodes(rule, fmt::format("Its rule egress[{}]", rule.first));
    });
    return std::move(found_);
  }

 private:
  void warn(const char* kind, const std::string& text) {
    found_.push_back({kind, fmt::format("{}: {}", inspect::spoken(object_), text), {object_}});
  }

  // Such as "; did you mean app=api?"
  std::string suggestion(const PodSelection& selection) const {
    std::string hint;
    for (const auto& requirement : selection.pods.requirements) {
      if (requirement.test != kube::Selector::Requirement::Operator::in || requirement.values.size() != 1)
        continue;
      ends_.visit({selection.name_space, selection.namespaces}, is_after_, [&](std::size_t number) {
        const Symbol* value =
            kube::find_label(ends_.classes[number].pod[is_after_].traits->labels, requirement.key);
        if (hint.empty() && value != nullptr && *value != requirement.values[0] && value->str().size() > 2 &&
            inspect::edit_distance(value->str(), requirement.values[0].str()) <= 1)
          hint = fmt::format(" Did you mean {}={}?", requirement.key.str(), value->str());
      });
    }
    return hint;
  }

  std::vector<std::size_t> select(const PodSelection& selection, const std::string& who) {
    std::vector<std::size_t> classes;
    ends_.visit(selection, is_after_, [&](std::size_t number) { classes.push_back(number); });
    const Symbol hosts = settings_.config.host_network_namespace;
    const kube::Labels* labels = state_.labels_of(hosts);
    if (!classes.empty() || (labels != nullptr && selects_hosts(selection, hosts, *labels))) return classes;
    const std::string with = selection.pods.requirements.empty() ? "" : " with " + selection.pods.str();
    const std::string where =
        !selection.name_space.empty()               ? " in the namespace " + selection.name_space.str()
        : selection.namespaces.requirements.empty() ? ""
                                                    : " in namespaces with " + selection.namespaces.str();
    warn("matches-nothing",
         fmt::format("{} pods{}{}, which matches nothing.{}", who, with, where, suggestion(selection)));
    return classes;
  }

  void check_nodes(const network::PolicyRule&, const std::string&) {}
  void check_nodes(const network::OrderedRule& rule, const std::string& place) {
    for (const kube::Selector& selector : rule.nodes) {
      if (std::ranges::none_of(state_.nodes,
                               [&](const auto& each) { return selector.matches(each.second.labels); }))
        warn("matches-nothing",
             fmt::format("{} selects nodes with {}, which matches nothing.", place, selector.str()));
    }
  }

  void check_ports(const network::PolicyPorts& ports, const std::vector<std::size_t>& servers,
                   const std::string& place) {
    std::vector<network::NamedPort> declared;
    for (const std::size_t number : servers)
      append(declared, ends_.classes[number].state[is_after_]->declared);
    std::vector<std::string> missing;
    for (const network::PortRange& range : ports.ranges) {
      const auto is_within = [&](const network::NamedPort& port) {
        return port.protocol == range.protocol && range.first <= port.number && port.number <= range.last;
      };
      if (range.first > 0 && std::ranges::none_of(declared, is_within)) missing.push_back(range_text(range));
    }
    for (const network::PortName& name : ports.names) {
      const auto is_it = [&](const network::NamedPort& port) {
        return port.name == name.name && port.protocol == name.protocol;
      };
      if (std::ranges::none_of(declared, is_it))
        missing.push_back(fmt::format("{}/{}", protocol_name(name.protocol), name.name.str()));
    }
    if (missing.empty() || servers.empty()) return;
    auto known = transformed(
        declared, [](const auto& port) { return range_text({port.protocol, port.number, port.number}); });
    sort_unique(known);
    warn("undeclared-port",
         fmt::format("{} has the port {}, which no selected pod declares. They declare {}.", place,
                     inspect::some_of(missing, 5), known.empty() ? "none" : inspect::some_of(known, 5)));
  }

  static std::size_t index_of(const network::PolicyRule& rule) { return rule.index; }
  static std::size_t index_of(const network::OrderedRule& rule) { return rule.first; }

  template <class Policy>
  void check_policy(const Policy& policy, const PodSelection& subject) {
    const std::vector<std::size_t> subjects = select(subject, "It selects");
    for (const Direction direction : network::kDirections) {
      for (const auto& rule : policy.rules(direction)) {
        const std::string place =
            fmt::format("Its rule {}[{}]", network::direction_name(direction), index_of(rule));
        std::vector<std::size_t> peers;
        for (const PodSelection& selection : rule.peers.pods)
          append(peers, select(selection, place + " selects"));
        check_nodes(rule, place);
        // What is not a pod declares nothing.
        if (direction == Direction::ingress || (rule.peers.blocks.empty() && rule.peers.domains.empty()))
          check_ports(rule.ports, direction == Direction::ingress ? subjects : peers, place);
      }
    }
  }

  const Change& change_;
  const ClusterState& state_;
  const Settings& settings_;
  const Ends& ends_;
  bool is_after_;
  std::string object_;
  std::vector<Warning> found_;
};

std::string source_text(const Lowering::Egress& egress) {
  return egress.object.empty()
             ? "its node's address"
             : fmt::format("{} (EgressIP {})", join(egress.addresses, " or "), egress.object);
}

}  // namespace

void warn_of_lost_essentials(const std::vector<Essential>& essentials, const Ends& ends, Access& access,
                             std::vector<Warning>& warnings) {
  for (const Essential& essential : essentials) {
    std::vector<std::string> losers;
    std::vector<std::string> ports;
    for (const SocketAddress& server : essential.servers) {
      const auto to = ends.find({.address = server.address}, false);
      for (std::size_t from = 0; to && from < ends.all.size(); ++from) {
        const End& end = ends.all[from];
        if (end.kind != End::Kind::pods || end.address.family() != server.family() ||
            (!access.may_differ(from, Direction::egress) && !access.may_differ(*to, Direction::ingress)) ||
            !access.ports.has(access.difference(from, *to).closed, essential.protocol, server.port))
          continue;
        losers.push_back(ends.groups[end.group].name);
        const End& reached = ends.all[*to];
        ports.push_back(fmt::format(
            "{} on {}",
            reached.kind == End::Kind::outside ? server.address.str() : ends.groups[reached.group].name,
            range_text({essential.protocol, server.port, server.port})));
      }
    }
    sort_unique(losers);
    sort_unique(ports);
    if (losers.empty()) continue;
    warnings.push_back({essential.kind,
                        fmt::format("{} would lose {} ({}).", inspect::some_of(losers), essential.words,
                                    inspect::some_of(ports)),
                        losers});
  }
}

void warn_of_lowering(const Ends& ends, const Both<Lowering>& lowerings, std::vector<Warning>& warnings) {
  for (const auto& [object, causes] : lowerings[1].failures) {
    const std::vector<std::string>* earlier = lookup(lowerings[0].failures, object);
    for (const std::string& cause : causes) {
      if (earlier == nullptr || !contains(*earlier, cause))
        warnings.push_back(
            {"not-enforced", fmt::format("{}: {}.", inspect::spoken(object), cause), {object}});
    }
  }
  std::map<std::string, std::vector<std::string>> moved;
  for (const End& end : ends.all) {
    if (end.kind != End::Kind::pods) continue;
    const Lowering::Egress& before = lowerings[0].egress[end.pod_class][end.address.family()];
    const Lowering::Egress& after = lowerings[1].egress[end.pod_class][end.address.family()];
    if (before.addresses != after.addresses && !before.is_blocked() && !after.is_blocked())
      moved[fmt::format("{} instead of {}", source_text(after), source_text(before))].push_back(
          ends.groups[end.group].name);
  }
  for (auto& [how, names] : moved) {
    sort_unique(names);
    warnings.push_back(
        {"source-address",
         fmt::format("{} would reach the outside from {}. Open connections to there would break.",
                     inspect::some_of(names), how),
         names});
  }
}

void warn_of_dead_rules(const Change& change, const Settings& settings, const Ends& ends,
                        std::vector<Warning>& warnings) {
  const bool has_labels = std::ranges::any_of(change.objects, [](const auto& each) {
    return !each.first.contains("NetworkPolicy/") && !each.first.starts_with("Egress");
  });
  std::set<std::string> known;
  if (has_labels) {
    for (const Warning& old : RuleChecker(change, settings, ends, false).run(true)) {
      if (!change.objects.contains(old.subjects.front()))
        known.insert(old.message.substr(0, old.message.find(", which")));
    }
  }
  for (Warning& warning : RuleChecker(change, settings, ends, true).run(has_labels)) {
    if (!known.contains(warning.message.substr(0, warning.message.find(", which"))))
      warnings.push_back(std::move(warning));
  }
}

}  // namespace ovenbird::preview
