#pragma once

#include <random>

#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_ip.hpp"
#include "network/api/egress_qos.hpp"
#include "network/api/network_policy.hpp"
#include "network/api/views.hpp"

namespace ovenbird::network {

// Seeded objects, drawn from few names and values so that they often meet.
class RandomViews {
 public:
  explicit RandomViews(unsigned seed) : random_(seed) {}

  int pick(int count) { return static_cast<int>(random_() % count); }
  bool chance() { return pick(2) == 0; }
  std::string name(const char* kind, int count) { return kind + std::to_string(pick(count)); }
  std::uint16_t port(int base) { return static_cast<std::uint16_t>(base + pick(2)); }
  Protocol protocol() {
    return std::array{Protocol::tcp, Protocol::tcp, Protocol::udp, Protocol::sctp}[pick(4)];
  }

  Service random_service() {
    const int number = pick(4);
    Service service{.key = {"shop", "service" + std::to_string(number)},
                    .cluster_ips = {IpAddress::from("10.96.0.1").plus(number)},
                    .external_policy_local = chance(),
                    .internal_policy_local = pick(4) == 0,
                    .affinity_seconds = 60 * pick(2),
                    .created = name("day", 2)};
    if (chance()) service.cluster_ips.push_back(IpAddress::from("fd00:96::1").plus(number));
    if (chance()) service.external_ips.push_back(IpAddress::from("203.0.113.1").plus(pick(2)));
    if (chance()) service.load_balancer_ips.push_back(IpAddress::from("203.0.113.10").plus(number));
    if (pick(4) == 0) service.source_ranges = {Subnet::from("198.18.0.0/15")};
    if (service.external_policy_local) service.health_check_port = 32000 + number;
    for (int i = pick(2); i < 2; ++i) {
      service.ports.push_back({"port" + std::to_string(i), protocol(), static_cast<std::uint16_t>(80 + i),
                               static_cast<std::uint16_t>(chance() ? 0 : 30000 + 2 * number + i)});
    }
    return service;
  }

  EndpointSlice random_slice() {
    EndpointSlice slice{.key = {"shop", name("slice", 6)}, .service = name("service", 4)};
    for (int i = 0; i < 4; ++i) slice.ports.push_back({name("port", 2), protocol(), port(8080)});
    const char* first = std::array{"10.244.2.3", "fd00:244:0:2::3", "192.0.2.2"}[pick(3)];
    for (int i = pick(4); i > 0; --i) {
      slice.endpoints.push_back({IpAddress::from(first).plus(pick(3)), pick(4) != 0, pick(4) != 0, chance(),
                                 chance() ? "here" : "peer0", std::vector<Symbol>{name("zone", 2)}});
    }
    return slice;
  }

  const char* name_space() { return chance() ? "shop" : "bank"; }

  kube::Labels labels() {
    kube::Labels made;
    if (pick(4) != 0) made.emplace_back("colour", name("shade", 2));
    return made;
  }

  kube::Selector selector() {
    if (pick(3) == 0) return {};
    using Test = kube::Selector::Requirement::Operator;
    if (chance()) return {{{"colour", chance() ? Test::exists : Test::does_not_exist}}};
    return {{{"colour", chance() ? Test::in : Test::not_in, {name("shade", 2)}}}};
  }

  PodTraits traits() {
    PodTraits made{labels()};
    if (chance()) made.ports.push_back({"web", Protocol::tcp, port(80)});
    return made;
  }

  // Their names meet those of the node's own pods, and their addresses each other's.
  RemotePod random_remote_pod() {
    return {{name_space(), name("pod", 8)},
            traits(),
            {IpAddress::from("10.244.5.3").plus(pick(6)), IpAddress::from("fd00:244:0:5::3").plus(pick(6))},
            chance(),
            name("peer", 4)};
  }

  NetworkPolicy::Rules rules() {
    if (pick(3) == 0) return std::nullopt;
    std::vector<PolicyRule> made(pick(3));
    for (PolicyRule& rule : made) {
      if (chance()) rule.peers.pods.push_back({name_space(), {}, selector()});
      if (chance()) rule.peers.pods.push_back({{}, selector(), selector()});
      if (pick(4) == 0)
        rule.peers.blocks.push_back({Subnet::from(chance() ? "10.244.5.4/30" : "10.244.0.0/16")});
      rule.peers.v4_prefixes = rule.peers.blocks.size();
      if (chance()) rule.ports.ranges.push_back({protocol(), 80, port(80)});
      if (chance()) rule.ports.names.push_back({"web"});
      rule.peers.any = rule.peers.pods.empty() && rule.peers.blocks.empty();
      rule.ports.any = rule.ports.ranges.empty() && rule.ports.names.empty();
    }
    return made;
  }

  NetworkPolicy random_policy() {
    NetworkPolicy policy{{name_space(), name("policy", 3)}, selector(), rules(), rules(), "", name("day", 2)};
    if (!policy.ingress && !policy.egress) policy.ingress.emplace();
    return policy;
  }

  AclLogging logging() { return {chance() ? "info" : "", chance() ? "alert" : ""}; }

  Namespace random_namespace() {
    return {{.name = pick(5) == 0 ? "ovn-host-network" : name_space()}, labels(), logging(), pick(3) == 0};
  }

  std::vector<OrderedRule> ordered_rules(Direction direction) {
    std::vector<OrderedRule> made;
    for (PolicyRule& each : rules().value_or(std::vector<PolicyRule>())) {
      OrderedRule rule{static_cast<Action>(pick(3)), each.peers, {}, each.ports, made.size(), made.size()};
      for (PodSelection& selection : rule.peers.pods) selection.only_pods = true;
      if (direction == Direction::egress && chance()) rule.nodes = {selector()};
      if (direction == Direction::egress && chance()) rule.peers.domains = {{name("**.example", 2)}};
      rule.peers.any = false;
      made.push_back(std::move(rule));
    }
    return made;
  }

  template <class View>
  View random_cluster_policy(const kube::Resource& kind) {
    return {{{.name = name("policy", 3)},
             &kind,
             "",
             name("day", 2),
             chance(),
             pick(2),
             {{}, selector(), selector()},
             ordered_rules(Direction::ingress),
             ordered_rules(Direction::egress),
             logging()}};
  }

  EgressFirewall random_firewall() {
    return {{name_space(), kOnlyName}, "", ordered_rules(Direction::egress)};
  }
  EgressQos random_qos() { return {{name_space(), kOnlyName}, "", {{0, pick(3), std::nullopt, selector()}}}; }

  EgressIp random_egress_ip() {
    const int number = pick(3);
    EgressIp egress{.key = {.name = "egress" + std::to_string(number)},
                    .selection = {{}, selector(), selector()}};
    for (const std::string& node : {std::string("here"), name("peer", 4)}) {
      const char* first = std::array{"192.0.2.100", "198.51.100.100", "2001:db8::100"}[pick(3)];
      if (chance())
        egress.items.push_back({node, IpAddress::from(first).plus(number + 3 * egress.items.size())});
    }
    egress.families = {pick(4) != 0, chance()};
    return egress;
  }

 private:
  std::mt19937 random_;
};

}  // namespace ovenbird::network
