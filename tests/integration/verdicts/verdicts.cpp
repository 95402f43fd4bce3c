// The agents' own readers, lowering and verdict, for test_verdicts.py.
//
// The first line of the input has the cluster: {"namespaces": [...], "pods": [...], "nodes": [...]}. Each
// further one has {"policies": [...], "connections": [[client, server, name, protocol, port], ...]}, and gets
// a line with a 1 for each connection that is allowed and a 0 for each other.

#include <deque>
#include <iostream>

#include "network/cluster_policy/cluster_policies.hpp"
#include "network/egress_firewall/egress_firewalls.hpp"
#include "network/policy/network_policies.hpp"

namespace ovenbird::network {
namespace {

template <class View>
View read_view(JsonValue object) {
  kube::Head head;
  View view = View::read(object, head);
  view.key = head.key;
  return view;
}

class Judge {
 public:
  explicit Judge(std::string_view cluster) {
    parser_.parse(cluster, [&](JsonValue root) {
      root.fields([&](std::string_view kind, JsonValue list) {
        list.elements([&](JsonValue object) {
          if (kind == "namespaces") namespaces_.push_back(read_view<Namespace>(object));
          if (kind == "nodes") nodes_.push_back(read_view<Node>(object));
          if (kind == "pods") views_.push_back(read_view<RemotePod>(object));
        });
      });
    });
    for (const RemotePod& pod : views_) {
      const auto name_space =
          std::ranges::find(namespaces_, kube::Key{.name = pod.key.name_space.str()}, &Namespace::key);
      const SelectedPod selected{&pod.key, &name_space->labels, &pod.traits, pod.addresses};
      pods_[pod.key.name_space].push_back(selected);
    }
  }

  std::string judge(std::string_view line) {
    std::vector<AclRule> rules;
    std::string verdicts;
    parser_.parse(line, [&](JsonValue root) {
      root.fields([&](std::string_view field, JsonValue list) {
        if (field == "policies") return lower_all(list, rules);
        list.elements([&](JsonValue connection) { verdicts += allows(rules, connection) ? '1' : '0'; });
      });
    });
    return verdicts;
  }

 private:
  void lower_all(JsonValue list, std::vector<AclRule>& rules) {
    const auto nodes = [&](const kube::Selector& selector) {
      std::vector<IpAddress> addresses;
      for (const Node& node : nodes_) {
        if (selector.matches(node.labels)) append(addresses, node.addresses);
      }
      return addresses;
    };
    std::deque<ClusterPolicy> cluster_policies;
    list.elements([&](JsonValue wrapped) {
      wrapped.fields([&](std::string_view kind, JsonValue object) {
        if (kind == kube::kNetworkPolicies.kind) {
          const auto policy = read_view<NetworkPolicy>(object);
          lower(LocalPolicy::of(policy, pods_.at(policy.key.name_space)), rules);
        } else if (kind == kEgressFirewalls.kind) {
          const auto firewall = read_view<EgressFirewall>(object);
          const AclRule first = first_rule(firewall, pods_.at(firewall.key.name_space));
          add_exemptions(first, rules);
          lower(firewall.rules, first, {}, nodes, rules);
        } else if (kind == kClusterNetworkPolicies.kind) {
          cluster_policies.push_back(read_view<ClusterNetworkPolicy>(object));
        } else if (kind == kAdminNetworkPolicies.kind) {
          cluster_policies.push_back(read_view<AdminNetworkPolicy>(object));
        } else {
          cluster_policies.push_back(read_view<BaselineAdminNetworkPolicy>(object));
        }
      });
    });
    const auto numbers =
        number_rules(transformed(cluster_policies, [](const ClusterPolicy& each) { return &each; }));
    for (std::size_t at = 0; const ClusterPolicy& policy : cluster_policies) {
      for (const Direction direction : kDirections) {
        AclRule first = first_rule(policy, direction, numbers[at], {});
        for (const auto& [name, pods] : pods_)
          append(first.subjects, first_rule(policy, direction, {}, pods).subjects);
        lower(policy.rules(direction), first, {}, nodes, rules);
      }
      ++at;
    }
  }

  const SelectedPod* pod_with(const IpAddress& address) const {
    for (const auto& [name, pods] : pods_) {
      for (const SelectedPod& pod : pods) {
        if (contains(pod.addresses, address)) return &pod;
      }
    }
    return nullptr;
  }

  bool allows(std::span<const AclRule> rules, JsonValue connection) const {
    std::vector<std::string_view> words;
    connection.elements([&](JsonValue word) { words.push_back(word.text()); });
    const IpAddress client = IpAddress::from(words[0]);
    const IpAddress server = IpAddress::from(words[1]);
    const auto permits = [&](Direction direction, const IpAddress& own, const IpAddress& other) {
      const AclRule* rule =
          verdict(rules, {direction, pod_with(own), other, pod_with(other), false, parse_protocol(words[3]),
                          static_cast<std::uint16_t>(*parse_integer(words[4], 0, UINT16_MAX)),
                          std::string(words[2])});
      return rule == nullptr || rule->action == Action::allow;
    };
    return permits(Direction::egress, client, server) && permits(Direction::ingress, server, client);
  }

  JsonParser parser_;
  std::vector<Namespace> namespaces_;
  std::vector<Node> nodes_;
  std::vector<RemotePod> views_;
  std::map<Symbol, std::vector<SelectedPod>> pods_;
};

}  // namespace
}  // namespace ovenbird::network

int main() try {
  std::string line;
  std::getline(std::cin, line);
  ovenbird::network::Judge judge(line);
  while (std::getline(std::cin, line)) std::cout << judge.judge(line) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
