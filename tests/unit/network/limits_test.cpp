// Large, odd, legal objects, and what a node makes of them.
#include <gmock/gmock.h>

#include <random>

#include "base/json.hpp"
#include "unit/network/test_zone.hpp"

namespace ovenbird::network {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

json::array list_of(std::size_t count, FunctionRef<json::value(int)> make) {
  json::array items;
  for (std::size_t i = 0; i < count; ++i) items.push_back(make(static_cast<int>(i)));
  return items;
}

json::object only(const char* key, json::value value) {
  json::object object;
  object[key] = std::move(value);
  return object;
}

json::array one(const json::value& item) { return json::array(1, item); }

// What some owners' rows come to, read from the rows alone.
struct Footprint {
  std::size_t rows = 0;
  std::size_t bytes = 0;
  // As OVN installs them: each value of each list once, for new connections and for known ones.
  std::size_t flows = 0;
  std::size_t largest_group = 0;
  std::vector<std::string> allowed;
  std::set<std::string> isolated;
};

class Limits : public ::testing::Test {
 protected:
  void start(std::size_t limit = FlowLimits().object, const std::string& name = "here") {
    NodeConfig config = test_config();
    config.limits.object = limit;
    config.name = name;
    live = std::make_unique<TestZone>(config);
    for (const char* name_space : {"shop", "bank"}) live->put(Namespace{{.name = name_space}});
    live->put(test_pod("web"));
    Node self = test_node(name, 2);
    self.pod_capacity = 0;
    live->sync(self);
  }

  void add_policy(const std::string& name, json::object spec, const char* name_space = "shop") {
    const json::object metadata{
        {"name", name}, {"namespace", name_space}, {"creationTimestamp", std::to_string(++clock_)}};
    live->put(parse_view<NetworkPolicy>(
        json::serialize(json::object{{"metadata", metadata}, {"spec", std::move(spec)}})));
  }

  // On a node that they fill.
  void add_remote_pods(int count) {
    live->put(Node{.key = {.name = "full"}, .pod_capacity = static_cast<std::size_t>(count)});
    for (int i = 0; i < count; ++i) {
      const PodTraits traits{{{"lot", std::to_string(i % 3)}},
                             {{"web", Protocol::tcp, static_cast<std::uint16_t>(1 + i % 40)}}};
      live->put(RemotePod{{"bank", std::to_string(i)}, traits, {IpAddress::from("10.244.16.0").plus(i)}});
    }
  }

  Service& make_service(int number, int ports, int endpoints) {
    const std::string name = fmt::format("s{}", number);
    service_ = {.key = {"shop", name},
                .cluster_ips = {IpAddress::from("10.96.0.1").plus(number)},
                .created = std::to_string(++clock_)};
    for (int i = 0; i < ports; ++i)
      service_.ports.push_back({std::to_string(i), Protocol::udp, static_cast<std::uint16_t>(1000 + i)});
    for (int first = 0; first < endpoints; first += 1000) {
      EndpointSlice slice{{"shop", fmt::format("{}-{}", name, first)}, name, service_.ports};
      for (int i = first; i < std::min(endpoints, first + 1000); ++i)
        slice.endpoints.push_back(
            {.address = IpAddress::from("10.244.16.0").plus(i), .node = i == 0 ? "here" : ""});
      live->put(std::move(slice));
    }
    return service_;
  }

  std::set<std::string> backends_of(int number) {
    live->zone.compile();
    const std::string name = fmt::format("shop/s{}", number);
    const ovsdb::Row* row =
        live->row("Service/" + name, nb::kLoadBalancer, "Service_" + name + "_udp_cluster");
    if (row == nullptr) return {};
    const auto listed = split(std::get<Symbol>((*row)["vips"].values().front()).view(), ',');
    return {listed.begin(), listed.end()};
  }

  Footprint footprint(std::string_view owners) {
    live->zone.compile();
    const ovsdb::Desired& all = live->northbound;
    std::map<std::string, std::size_t> sizes;
    all.visit_rows([&](const ovsdb::Uuid& uuid) {
      const ovsdb::Row& row = all.find(uuid)->row;
      if (&row.table() != &nb::kPortGroup && &row.table() != &nb::kAddressSet) return;
      std::size_t& size = sizes[std::string(row["name"].text())];
      all.members_of(uuid, [&](const ovsdb::Member& member) {
        size += row.table().columns[member.column].name != "acls";
      });
    });
    Footprint found;
    all.visit_rows([&](const ovsdb::Uuid& uuid) {
      const auto& [owner, row] = *all.find(uuid);
      if (!owner.str().starts_with(owners)) return;
      ++found.rows;
      if (&row.table() == &nb::kAcl) add_acl(row, sizes, found);
      if (&row.table() != &nb::kLoadBalancer) return;
      for (const ovsdb::Atom& backends : row["vips"].values()) {
        const std::size_t count = split(std::get<Symbol>(backends).view(), ',').size();
        found.flows += 4 + count * (row["options"].text_at("affinity_timeout").empty() ? 1 : 5);
        found.largest_group = std::max(found.largest_group, count);
      }
    });
    std::ranges::sort(found.allowed);
    return found;
  }

  std::unique_ptr<TestZone> live;

 private:
  static void add_acl(const ovsdb::Row& acl, const std::map<std::string, std::size_t>& sizes,
                      Footprint& found) {
    const std::string_view match = acl["match"].text();
    found.bytes += match.size();
    // Each of these would multiply out.
    for (const char* product : {"||", "!=", "<", ">"}) EXPECT_FALSE(match.contains(product)) << match;
    for (const std::string_view term : split(match, '&')) {
      if (!term.contains("==")) continue;
      for (std::string_view value : split(term.substr(term.find("==") + 2), ',')) {
        value.remove_prefix(value.find_first_not_of(" {"));
        value = value.substr(0, value.find_first_of(" }"));
        found.flows += 2 * (value[0] == '@' || value[0] == '$' ? sizes.at(std::string(value.substr(1))) : 1);
      }
    }
    if (acl["action"].text() == "drop") found.isolated.emplace(acl["direction"].text());
    if (acl["action"].text() != "drop") found.allowed.emplace_back(match.substr(match.find("&&") + 3));
  }

  Service service_;
  int clock_ = 1'000'000;
};

json::object all_but_random_hosts(int count, std::mt19937& random) {
  const auto host = [&](int) {
    return fmt::format("2{:03x}:{:x}::{:x}:{:x}/128", random() % 4096, random() % 65536, random() % 65536,
                       random() % 65536);
  };
  return only("ipBlock",
              {{"cidr", "::/0"}, {"except", list_of(count, [&](int i) { return json::string(host(i)); })}});
}

TEST_F(Limits, OverlappingRangesAreMerged) {
  start();
  const auto from = [](int i) { return json::object{{"port", 1000 + i}, {"endPort", 60000}}; };
  const auto up_to = [](int i) { return only("ports", one({{"port", 1}, {"endPort", 30000 + i}})); };
  add_policy("p", {{"ingress", one(only("ports", list_of(1000, from)))}, {"egress", list_of(1000, up_to)}});
  const Footprint made = footprint("Policies/");
  EXPECT_EQ(made.allowed.size(), 4);
  EXPECT_LT(made.bytes, 2000);
  EXPECT_THAT(live->warnings, IsEmpty());
}

TEST_F(Limits, APolicyPastItsLimitIsolatesAndAllowsNothing) {
  start();
  std::mt19937 random(1);
  add_policy("small", only("ingress", one(only("ports", one(only("port", 80))))));
  add_policy("large", only("egress", one(only("to", one(all_but_random_hosts(1000, random))))));
  const Footprint made = footprint("Policies/");
  EXPECT_THAT(made.isolated, ElementsAre("from-lport", "to-lport"));
  EXPECT_THAT(made.allowed, ::testing::UnorderedElementsAre("ip4 && tcp.dst == 80", "ip6 && tcp.dst == 80"));
  EXPECT_THAT(live->warnings, ElementsAre("large LimitExceeded"));
}

TEST_F(Limits, APolicyThatSelectsNoPodGetsItsEventToo) {
  start();
  std::mt19937 random(1);
  add_policy("large", only("egress", one(only("to", one(all_but_random_hosts(1000, random))))), "bank");
  EXPECT_EQ(footprint("Policies/").rows, 0);
  EXPECT_THAT(live->warnings, ElementsAre("large LimitExceeded"));
}

TEST_F(Limits, InANamespacePastItsLimitTheOlderPoliciesHold) {
  start(1000);
  const auto odd_port = [](int i) { return only("port", 2 * i + 1); };
  for (const char* name : {"d", "c", "b", "a"})
    add_policy(name, only("ingress", one(only("ports", list_of(200, odd_port)))));
  EXPECT_EQ(footprint("Policies/").allowed.size(), 4);
  EXPECT_THAT(live->warnings, ElementsAre("a LimitExceeded", "b LimitExceeded"));
  live->store<NetworkPolicy>().erase({"shop", "d"});
  live->warnings.clear();
  live->zone.compile();
  EXPECT_THAT(live->warnings, ElementsAre("a LimitExceeded"));
}

TEST_F(Limits, ANodeFullOfAppsWithPoliciesOfTheirOwnFits) {
  start();
  const auto app = [](int number) {
    return only("matchLabels", only("app", json::string(std::to_string(number))));
  };
  for (int i = 0; i < 100; ++i) {
    Pod pod = test_pod(std::to_string(i));
    pod.traits.labels = {{"app", std::to_string(i)}};
    live->put(pod);
    const auto rules = [&](const char* peers, int count) {
      return list_of(count, [&](int n) {
        return json::object{{peers, one(only("podSelector", app(5 * i + n)))},
                            {"ports", one(only("port", 8080))}};
      });
    };
    add_policy(std::to_string(i),
               {{"podSelector", app(i)}, {"ingress", rules("from", 2)}, {"egress", rules("to", 3)}});
  }
  EXPECT_EQ(footprint("Policies/").allowed.size(), 1000);
  EXPECT_THAT(live->warnings, IsEmpty());
}

TEST_F(Limits, PoliciesThatAllNameEveryPodFitInAClusterOfAnySize) {
  start(1000);
  add_remote_pods(3000);
  const json::array dns{{{"port", 53}}, {{"port", 53}, {"protocol", "UDP"}}};
  const json::object to_all{{"to", one(only("namespaceSelector", json::object()))}, {"ports", dns}};
  for (int i = 0; i < 6; ++i) add_policy(std::to_string(i), only("egress", one(to_all)));
  EXPECT_THAT(footprint("Policies/").allowed, IsEmpty());
  // For each protocol and family, one that passes and one that allows.
  EXPECT_EQ(footprint("shared ACL ").allowed.size(), 8);
  EXPECT_THAT(live->warnings, IsEmpty());
}

TEST_F(Limits, SelectorsCountByThePodsThatTheyComeToPick) {
  start(2000);
  add_policy("p", only("ingress", list_of(20, [](int i) {
                         const json::object other{{"key", std::to_string(i)}, {"operator", "DoesNotExist"}};
                         const json::object peer =
                             only("namespaceSelector", only("matchExpressions", one(other)));
                         return json::object{{"from", one(peer)}, {"ports", one(only("port", 1 + i))}};
                       })));
  EXPECT_EQ(footprint("Policies/").allowed.size(), 40);
  add_remote_pods(100);
  EXPECT_THAT(footprint("Policies/").allowed, IsEmpty());
  EXPECT_EQ(footprint("Peers/").rows, 0);
  for (int i = 0; i < 100; ++i) live->store<RemotePod>().erase({"bank", std::to_string(i)});
  EXPECT_EQ(footprint("Policies/").allowed.size(), 40);
}

TEST_F(Limits, AnotherNamespacesPortNumbersCloseNoPolicy) {
  start(4000);
  add_policy("p", only("egress", one(only("ports", one(only("port", "dns"))))));
  // They have not started, and are known by their annotations.
  live->put(test_node("there", 3));
  for (int i = 1; i <= 200; ++i) {
    const PodTraits traits{{}, {{"dns", Protocol::tcp, static_cast<std::uint16_t>(i)}}};
    const RemotePod pod{{i < 200 ? "bank" : "shop", std::to_string(i)},
                        traits,
                        {IpAddress::from("10.244.3.2").plus(i)},
                        true,
                        "there"};
    live->put(pod);
  }
  const Footprint made = footprint("Policies/");
  EXPECT_EQ(made.allowed.size(), 2 * (kMaxNumbersPerNamespace + 1));
  EXPECT_THAT(made.allowed, Contains(::testing::EndsWith("tcp.dst == 200")));

  const json::object bank =
      only("namespaceSelector", only("matchLabels", only("kubernetes.io/metadata.name", "bank")));
  add_policy("named", only("egress", one({{"to", one(bank)}, {"ports", one(only("port", "dns"))}})));
  live->zone.compile();
  EXPECT_THAT(live->warnings, ElementsAre("named LimitExceeded"));
}

TEST_F(Limits, WhatWouldOnlyCostTheAgentCountsToo) {
  start(kHighestObjectLimit);
  std::mt19937 random(1);
  add_policy("blocks", only("ingress", one({{"from", one(all_but_random_hosts(3000, random))},
                                            {"ports", one(only("port", "absent"))}})));
  const auto absent = [](int i) { return json::object{{"key", std::to_string(i)}, {"operator", "Exists"}}; };
  add_policy("selector", {{"podSelector", only("matchExpressions", list_of(257, absent))},
                          {"egress", one(json::object())}});
  EXPECT_THAT(footprint("Policies/").isolated, ElementsAre("from-lport", "to-lport"));
  EXPECT_THAT(live->warnings, ElementsAre("selector LimitExceeded", "blocks LimitExceeded"));
}

TEST_F(Limits, OfManyEndpointsForManyPortsTheLocalOnesStay) {
  start();
  Service& service = make_service(1, 500, 3000);
  service.internal_policy_local = true;
  live->put(service);
  EXPECT_THAT(backends_of(1), ElementsAre("10.244.16.0:1000"));
}

TEST_F(Limits, EachNodeKeepsItsOwnSteadySubsetOfBackends) {
  start();
  live->put(make_service(1, 1, 5000));
  const std::set<std::string> chosen = backends_of(1);
  EXPECT_EQ(chosen.size(), kMaxBackends);
  EXPECT_THAT(live->warnings, Contains("s1 LimitExceeded"));
  const auto in_common = [&] {
    return std::ranges::count_if(backends_of(1), [&](const auto& each) { return chosen.contains(each); });
  };
  make_service(1, 1, 5001);
  EXPECT_GE(in_common(), kMaxBackends - 1);
  start(FlowLimits().object, "there");
  live->put(make_service(1, 1, 5000));
  EXPECT_LT(in_common(), kMaxBackends / 4);
}

TEST_F(Limits, ANamespacesServicesLoseBackendsBeforeAnyGoesUnserved) {
  start(1000);
  for (int i = 20; i > 0; --i) live->put(make_service(i, 1, 400));
  EXPECT_EQ(backends_of(20).size(), 400);
  EXPECT_EQ(backends_of(1).size(), 1);
  for (int i = 20; i > 1; --i) live->store<Service>().erase({"shop", fmt::format("s{}", i)});
  EXPECT_EQ(backends_of(1).size(), 400);
}

TEST_F(Limits, TooManySourceRangesAdmitNobody) {
  start(1000);
  Service& service = make_service(1, 1, 1);
  service.load_balancer_ips = {IpAddress::from("203.0.113.1")};
  service.source_ranges.emplace();
  for (int i = 0; i < 600; ++i)
    service.source_ranges->push_back(Subnet::host(IpAddress::from("198.18.0.0").plus(i, 1)));
  live->put(service);
  EXPECT_EQ(backends_of(1).size(), 1);
  EXPECT_THAT(*live->zone.host.frontends().at(0)->allowed_sources, IsEmpty());
  EXPECT_THAT(live->warnings, ElementsAre("s1 LimitExceeded"));
}

TEST_F(Limits, ALargeServiceLeavesFewFlushes) {
  start();
  live->put(make_service(1, 40, 400));
  live->zone.compile();
  live->store<Service>().erase({"shop", "s1"});
  live->zone.compile();
  ASSERT_GT(live->flushed.size(), 10'000);
  const host::FlowPattern whole{{.sent_to = {IpAddress::from("10.96.0.2")}}};
  EXPECT_TRUE(host::fewer_patterns({live->flushed.begin(), live->flushed.end()}) == std::set{whole});
}

class OddObjects : public Limits {
 protected:
  // Mostly few, and now and then about that many.
  int count(int most) { return static_cast<int>(random() % (random() % 4 == 0 ? most : 4)); }

  json::value peer() {
    switch (random() % 5) {
      case 0: return all_but_random_hosts(count(20), random);
      case 1:
        return only("ipBlock",
                    only("cidr", json::string(fmt::format("10.{}.{}.0/24", random() % 256, random() % 256))));
      case 2: return only("podSelector", json::object());
      default: {
        const json::object other{{"key", "lot"},
                                 {"operator", "NotIn"},
                                 {"values", one(json::string(std::to_string(random() % 50)))}};
        return json::object{{"namespaceSelector", json::object()},
                            {"podSelector", only("matchExpressions", one(other))}};
      }
    }
  }

  json::value port() {
    const char* protocol = std::array{"TCP", "UDP", "SCTP"}[random() % 3];
    if (random() % 8 == 0) return json::object{{"port", random() % 2 == 0 ? "web" : "other"}};
    const auto first = 1 + random() % 60000;
    return json::object{{"protocol", protocol}, {"port", first}, {"endPort", first + count(5000)}};
  }

  json::array rules(const char* peers) {
    return list_of(count(12), [&](int) {
      return json::object{{peers, list_of(count(30), [&](int) { return peer(); })},
                          {"ports", list_of(count(100), [&](int) { return port(); })}};
    });
  }

  void add_service(int number) {
    Service& service = make_service(number, 1 + count(150), count(700));
    service.affinity_seconds = 60 * static_cast<int>(random() % 2);
    service.external_policy_local = random() % 2 == 0;
    service.internal_policy_local = random() % 4 == 0;
    for (ServicePort& each : service.ports)
      each.node_port = static_cast<std::uint16_t>(random() % 2 * (30000 + each.port));
    for (int i = count(40); i > 0; --i)
      (random() % 2 == 0 ? service.external_ips : service.load_balancer_ips)
          .push_back(IpAddress::from("203.0.0.0").plus(number * 256 + i));
    if (random() % 2 == 0) service.source_ranges.emplace();
    for (int i = service.source_ranges ? count(200) : 0; i > 0; --i)
      service.source_ranges->push_back(Subnet::host(IpAddress::from("10.244.0.0").plus(random() % 65536)));
    live->put(service);
  }

  std::mt19937 random;
};

TEST_F(OddObjects, StayWithinTheLimitsAndLeaveOtherNamespacesAlone) {
  constexpr FlowLimits kLimits{4000};
  constexpr int kRemotePods = 120;
  // Four mentions of each pod, as rounded up.
  constexpr std::size_t kFree = std::size_t{4} * 2 * 2 * 192;
  int past_limit = 0;
  std::size_t most_policy_flows = 0;
  std::size_t most_service_flows = 0;
  for (unsigned seed = 0; seed < 24 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    random.seed(seed);
    start(kLimits.object);
    add_remote_pods(kRemotePods);
    for (int i = count(60); i > 0; --i) {
      Pod pod = test_pod(std::to_string(i));
      pod.traits.ports = {{"web", Protocol::tcp, static_cast<std::uint16_t>(i)}};
      for (int port = count(i == 1 ? 3000 : 5); port > 0; --port)
        pod.host_ports.push_back(
            {.host_port = static_cast<std::uint16_t>(i * 100 + port), .container_port = 80});
      live->put(pod);
    }
    live->put(Pod{.key = {"bank", "teller"}, .uid = "t", .runtime_uid = "t"});
    add_policy("other", only("ingress", one(only("from", one(only("podSelector", json::object()))))), "bank");
    const Footprint neighbour = footprint("Policies/bank");

    for (int i = 0; i < 12; ++i) {
      add_policy(std::to_string(i), {{"ingress", rules("from")}, {"egress", rules("to")}});
      add_service(i);
      if (i > 0) continue;
      EXPECT_LE(footprint("Policies/shop").flows, kLimits.object + kFree);
    }
    const Footprint policies = footprint("Policies/shop");
    EXPECT_LE(policies.flows, kLimits.namespace_policies() + kFree);
    EXPECT_LE(policies.rows, kLimits.namespace_policies() / 10);
    EXPECT_LE(policies.bytes, 40 * kLimits.namespace_policies());
    EXPECT_LE(footprint("Peers/").rows, kLimits.namespace_policies() / 2);
    EXPECT_TRUE(policies.isolated.contains("to-lport"));
    const Footprint services = footprint("Service/shop/");
    EXPECT_LE(services.flows + footprint("Pod/shop/").flows, kLimits.namespace_services());
    EXPECT_LE(footprint("Service/shop/s7").flows, kLimits.object);
    EXPECT_LE(services.largest_group, kMaxBackends);
    EXPECT_LE(live->zone.host.frontends().size(), kLimits.namespace_services() / 10);
    EXPECT_EQ(footprint("Policies/bank").allowed, neighbour.allowed);
    past_limit += live->warnings.empty() ? 0 : 1;
    most_policy_flows = std::max(most_policy_flows, policies.flows);
    most_service_flows = std::max(most_service_flows, services.flows);
  }
  // The objects are large enough to matter, and the estimates do not refuse far too early.
  EXPECT_GT(past_limit, 12);
  EXPECT_GT(most_policy_flows, kLimits.namespace_policies() / 2);
  EXPECT_GT(most_service_flows, kLimits.namespace_services() / 4);
}

}  // namespace
}  // namespace ovenbird::network
