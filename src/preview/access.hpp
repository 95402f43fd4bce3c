#pragma once

#include <deque>

#include "preview/lowering.hpp"
#include "preview/port_sets.hpp"

namespace ovenbird::preview {

// On which ports one end may reach another, before and after. verdict() is asked once for each set of rules
// that have a peer in common, and not for each pair.
class Access {
 public:
  struct Difference {
    PortSets::Id closed = PortSets::kNone;
    PortSets::Id opened = PortSets::kNone;
    bool operator==(const Difference&) const = default;
  };

  Access(const Change& change, const Settings& settings, const Ends& ends, const Both<Lowering>& lowerings);

  PortSets ports;

  PortSets::Id allowed(std::size_t source, std::size_t destination, bool is_after);
  Difference difference(std::size_t source, std::size_t destination);
  // A pair differs only if this holds for its source's egress or its destination's ingress.
  bool may_differ(std::size_t end, network::Direction direction) const;

 private:
  // One for all equal rules of both states.
  struct Rule {
    const network::AclRule* lowered;
    PerFamily<std::vector<Subnet>> prefixes;
    // Whether it has a peer, once that is known. By end and state.
    std::vector<std::optional<bool>> has_peer;
  };
  // The rules that have a peer: the last of them, and those before it.
  struct Match {
    const Rule* rule = nullptr;
    const Match* earlier = nullptr;
    bool names_ports = false;
    std::map<const Rule*, Match*> longer;
    std::optional<PortSets::Id> allowed;
    // Where it names ports: by those of the server.
    std::map<std::vector<network::NamedPort>, PortSets::Id> allowed_by_ports;
  };
  // The rules of some pods in one direction.
  struct Profile {
    std::vector<Rule*> rules;
    // Only for a long list. By end and state.
    std::vector<Match*> matches;
  };

  void add_rules(const Lowering& lowering, bool is_after);
  Profile& profile(std::size_t pod_class, network::Direction direction, bool is_after) const;
  std::size_t slot(std::size_t end, bool is_after) const {
    return 2 * end + (is_after && has_changed_[end] ? 1 : 0);
  }
  network::Connection connection_to(std::size_t peer, bool is_after) const;
  bool has_peer(Rule& rule, std::size_t peer, bool is_after);
  Match& match(Profile& rules, std::size_t peer, bool is_after);
  PortSets::Id side(const End& own, network::Direction direction, std::size_t peer, bool is_after);
  PortSets::Id judge(const Match& match, network::Connection connection);

  const Ends& ends_;
  const Both<Lowering>& lowerings_;
  Symbol hosts_namespace_;
  Both<const kube::Labels*> hosts_labels_;
  std::vector<std::uint8_t> has_changed_;  // As a peer. By end.

  using Content = std::tuple<network::AclRule::Tier, int, network::Direction, network::Action,
                             const network::PolicyPeers&, const network::PolicyPorts&>;
  std::map<Content, Rule> rules_;
  std::map<std::vector<Rule*>, Profile> profiles_;
  Both<std::vector<Profile*>> profiles_by_class_;  // Two for each: ingress and egress.
  std::deque<Match> matches_{1};
};

}  // namespace ovenbird::preview
