#include "inspect/check/check.hpp"

#include <set>

#include "base/containers.hpp"
#include "inspect/check/fixtures.hpp"
#include "inspect/check/network_cases.hpp"
#include "inspect/check/policy_cases.hpp"
#include "inspect/check/report.hpp"
#include "inspect/terminal.hpp"
#include "network/api/egress_ip.hpp"

namespace ovenbird::inspect {
namespace {

constexpr std::size_t kUsualNodes = 6;
constexpr std::size_t kMaxNodes = 16;
constexpr int kInterruptedStatus = 130;

void progress(std::string_view text) { std::fputs((printable(text) + "\n").c_str(), stderr); }

std::vector<Document> choose_nodes(Session& session, const CheckOptions& options,
                                   std::vector<Case>& left_out) {
  if (options.nodes.size() > kMaxNodes) fail("--nodes: at most {} can be checked at once", kMaxNodes);
  std::vector<Document> chosen;
  for (const std::string& name : options.nodes) {
    if (!contains(chosen, name, &Document::name)) chosen.push_back(session.get(kube::kNodes, {}, name));
  }
  if (!chosen.empty()) return chosen;
  for (const Document& node : session.nodes()) {
    const char* why = !ovn_annotation(node, "host-cidrs") ? " has never run the agent"
                      : node.is("Ready")                  ? ""
                                                          : " is not Ready";
    if (*why != '\0') {
      left_out.push_back({.flow = "Node",
                          .title = "A node can be checked",
                          .client = node.name(),
                          .skipped = node.name() + why});
    } else if (chosen.size() < kUsualNodes) {
      chosen.push_back(node);
    }
  }
  if (chosen.empty()) fail("no node with Ovenbird's pod network is Ready; see ovenbird status");
  if (chosen.size() < session.nodes().size())
    progress(fmt::format("Checking {} of {} nodes; --nodes chooses others", chosen.size(),
                         session.nodes().size()));
  return chosen;
}

// A changed gateway mode is left to `status`, since the traffic is none the worse for it.
void check_hosts(Session& session, const std::vector<Document>& nodes, std::vector<Case>& cases) {
  std::vector<Document> answers;
  try {
    answers = session.ask_all(nodes, {{"findings", true}});
  } catch (const Error& error) {
    progress(fmt::format("The hosts' firewalls are not looked at: {}", error.what()));
  }
  for (std::size_t at = 0; at < answers.size(); ++at) {
    for (const Document& finding : answers[at]["findings"].items()) {
      if (finding["reason"].text() == "GatewayModeChanged") continue;
      cases.push_back({.flow = "Host",
                       .title = "Nothing on the host is in the pods' way",
                       .client = nodes[at].name(),
                       .outcome = {finding["message"].text()}});
    }
  }
}

class SelfTest {
 public:
  SelfTest(Session& session, Fixtures& fixtures, const CheckOptions& options)
      : session_(session), fixtures_(fixtures), options_(options) {
    setup_.port = fixtures.port();
    setup_.outside = options.external ? options.external : api_server_outside();
  }

  std::vector<Case> run(std::vector<Document> nodes, bool has_multicast) && {
    if (options_.egress_ip) hold_egress_ip(*options_.egress_ip, nodes);
    progress(fmt::format("Starting probes on {} in the namespace {}",
                         join(nodes, ", ", [](const Document& node) { return node.name(); }),
                         fixtures_.name_space()));
    start_servers(nodes);
    if (setup_.test_nodes.empty()) return std::move(failed_pods_);
    add_services();
    PolicyCases policies(session_, fixtures_, setup_, has_multicast);
    policies.create();
    NetworkCases networks(session_, fixtures_, setup_);
    networks.create();
    std::vector<Case> policy_cases = policies.plan();
    await_services();
    find_own_addresses();
    cases_ = plan_cases(setup_);
    std::ranges::move(policy_cases, std::back_inserter(cases_));
    for (Case& each : networks.plan()) (each.has_failed() ? failed_pods_ : cases_).push_back(std::move(each));
    // One after the other, so that a slow node does not lose packets to the probes' own load.
    try_cases({Role::plain, Role::egress_ip, Role::networks});
    try_cases({Role::policies, Role::limited, Role::host});
    policies.read_log(cases_);
    trace_failures();
    policies.excuse(cases_);
    std::ranges::move(failed_pods_, std::back_inserter(cases_));
    return std::move(cases_);
  }

 private:
  // By its node.
  using Client = std::pair<std::string, Role>;

  Document add_client(const Client& client, std::size_t number, std::vector<Attempt> attempts) {
    const auto& [node, role] = client;
    const char* part = std::array{"client", "egress", "policies", "limited", "host-client", "networks"}.at(
        static_cast<std::size_t>(role));
    json::object annotations = role == Role::networks ? NetworkCases::annotations(fixtures_) : json::object();
    if (role == Role::limited)
      annotations["kubernetes.io/egress-bandwidth"] = fmt::format("{}k", PolicyCases::kLimitKbit);
    return fixtures_.add_pod({fmt::format("{}-{}", part, number),
                              node,
                              role == Role::host,
                              std::move(attempts),
                              part,
                              {},
                              annotations});
  }

  // Many clusters have their API server on a host that is no node.
  std::optional<SocketAddress> api_server_outside() {
    for (const Document& slice :
         session_.list(kube::kEndpointSlices, "default", "kubernetes.io/service-name=kubernetes")) {
      const std::vector<Document> ports = slice["ports"].items();
      for (const Document& endpoint : slice["endpoints"].items()) {
        for (const Document& text : endpoint["addresses"].items()) {
          const auto address = IpAddress::parse(text.text());
          if (address && !ports.empty() && !node_with(session_, *address))
            return SocketAddress{*address, static_cast<std::uint16_t>(ports[0]["port"].number())};
        }
      }
    }
    return std::nullopt;
  }

  void hold_egress_ip(const IpAddress& address, std::vector<Document>& nodes) {
    progress(fmt::format("Waiting for a node to hold {}", address));
    const Document object = fixtures_.add_egress_ip(address);
    const auto is_held = [&] {
      for (const Document& item :
           session_.get(network::kEgressIps, {}, object.name())["status"]["items"].items())
        setup_.egress_node = item["node"].text();
      return !setup_.egress_node.empty();
    };
    if (!Fixtures::await(is_held, 20s))
      fail(
          "no node takes the egress IP {}; it has to be free, and on a network of a node with the label k8s.ovn.org/egress-assignable",
          address);
    setup_.egress_ip = address;
    if (!contains(nodes, setup_.egress_node, &Document::name))
      nodes.push_back(session_.get(kube::kNodes, {}, setup_.egress_node));
  }

  void blame(const Document& pod, const std::string& last_error) {
    failed_pods_.push_back({.flow = "Pod",
                            .title = "A probe pod starts and reports",
                            .client = pod["spec"]["nodeName"].text(),
                            .outcome = {last_error}});
  }

  bool has_started(const Document& pod) {
    const std::string last_error = pod_problem(session_, pod);
    if (!last_error.empty()) blame(pod, last_error);
    return last_error.empty();
  }

  void start_servers(const std::vector<Document>& nodes) {
    std::vector<Document> pods;
    pods.reserve(nodes.size() + 2);
    for (const Document& node : nodes)
      pods.push_back(fixtures_.add_pod({fmt::format("server-{}", pods.size()), node.name()}));
    for (std::size_t at = 0; at < std::min<std::size_t>(nodes.size(), 2); ++at) {
      pods.push_back(unless_refused(setup_.no_host_servers, "pods on the host's network are", [&] {
        return fixtures_.add_pod({fmt::format("host-{}", at), nodes[at].name(), true});
      }));
    }
    pods = fixtures_.await_pods(pods);
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      const Document host = nodes.size() + at < pods.size() ? pods[nodes.size() + at] : Document();
      if (has_started(pods[at]))
        setup_.test_nodes.push_back({nodes[at], pods[at], host && has_started(host) ? host : Document()});
    }
    if (setup_.test_nodes.empty()) return;
    setup_.families = transformed(addresses_of_pod(setup_.test_nodes.front().server), &IpAddress::family);
  }

  void add_services() {
    for (std::size_t at = 0; at < std::min<std::size_t>(setup_.test_nodes.size(), 2); ++at) {
      TestNode& test_node = setup_.test_nodes[at];
      const auto named = [&](const char* name) { return fmt::format("{}-{}", name, at); };
      const auto with_node_port = [&](const char* name, const Document& pod, const char* policy) {
        const Document made = unless_refused(setup_.no_node_ports, "node ports are", [&] {
          return fixtures_.add_service(named(name), pod,
                                       {{"type", "NodePort"}, {"externalTrafficPolicy", policy}});
        });
        return made ? made : fixtures_.add_service(named(name), pod, {});
      };
      test_node.to_server = with_node_port("server", test_node.server, "Cluster");
      test_node.to_local = with_node_port("local", test_node.server, "Local");
      if (test_node.host_server) test_node.to_host = with_node_port("host", test_node.host_server, "Cluster");
      if (!test_node.host_server && setup_.no_host_servers.empty())
        setup_.no_host_servers = "no probe runs on the host's network";

      json::array for_examples;  // RFC 5737 and RFC 3849
      json::array of_node;
      for (const Family family : setup_.families) {
        for_examples.emplace_back(
            IpAddress::from(by_family(family, "198.51.100.250", "2001:db8:ffff::fa")).plus(at).str());
        if (const IpAddress own = address_in(addresses_of_node(test_node.node), family);
            !own.is_unspecified())
          of_node.emplace_back(own.str());
      }
      test_node.by_address = unless_refused(setup_.no_external_ips, "external IPs are", [&] {
        return fixtures_.add_service(named("address"), test_node.server, {{"externalIPs", for_examples}});
      });
      if (test_node.is_shared()) continue;
      test_node.direct = unless_refused(setup_.no_external_ips, "external IPs are", [&] {
        return fixtures_.add_service(named("direct"), test_node.server,
                                     {{"externalIPs", of_node}, {"externalTrafficPolicy", "Local"}}, 1);
      });
    }
    for (const Document& service : session_.list(kube::kServices, "kube-system")) {
      for (const Document& port : service["spec"]["ports"].items()) {
        if (port["port"].number() == 53 && !dns_) dns_ = service;
      }
    }
    setup_.has_dns = static_cast<bool>(dns_);
  }

  // A busy node takes longer to apply a new Service than a probe keeps trying.
  void await_services() {
    fixtures_.await_endpoints();
    std::vector<Document> nodes = transformed(setup_.test_nodes, &TestNode::node);
    const auto have_applied = [&] {
      const std::vector<Document> asked = std::exchange(nodes, {});
      const std::vector<Document> answers = session_.ask_all(asked, {{"applied", true}});
      for (std::size_t at = 0; at < asked.size(); ++at) {
        if (answers[at]["pending"].text().empty()) continue;
        progress(fmt::format("Waiting for {} on {}", answers[at]["pending"].text(), asked[at].name()));
        nodes.push_back(asked[at]);
      }
      return nodes.empty();
    };
    try {
      Fixtures::await(have_applied, 60s);
    } catch (const Error& error) {
      progress(fmt::format("Not waiting for the nodes to apply the Services: {}", error.what()));
    }
  }

  // A node's own connections take another way than those from the outside.
  void find_own_addresses() {
    const Document& host = setup_.test_nodes.front().host_server;
    std::vector<Attempt> attempts;
    for (const IpAddress& address : addresses_of_pod(host))
      attempts.push_back({.target = {address, setup_.port}, .name = host.name()});
    std::vector<Outcome> outcomes = try_all(attempts, 2s);
    // A refusal means that the host is reachable and its probe does not listen yet.
    if (contains(outcomes, kRefused, &Outcome::failure)) outcomes = try_all(attempts, 15s);
    for (const Outcome& outcome : outcomes) {
      const auto own = IpAddress::parse(outcome.source);
      if (own && outcome.failure.empty() && !node_with(session_, *own))
        setup_.own_address[own->family()] = own;
    }
  }

  void try_cases(const std::set<Role>& roles) {
    std::map<Client, std::vector<Case*>> by_client;
    for (Case& each : cases_) {
      if (each.skipped.empty() && roles.contains(each.role))
        by_client[{each.client, each.role}].push_back(&each);
    }
    std::vector<Document> pods;
    for (const auto& [client, cases] : by_client) {
      if (!client.first.empty())
        pods.push_back(add_client(client, pods.size(), transformed(cases, &Case::attempt)));
    }
    pods = fixtures_.await_pods(pods);
    auto pod = pods.begin();
    for (const auto& [client, cases] : by_client) {
      const bool has_egress_ip = client.second == Role::egress_ip;
      progress(fmt::format("Trying {} ways from {}{}", cases.size(),
                           client.first.empty() ? "this machine" : client.first,
                           has_egress_ip                     ? " with the egress IP"
                           : client.second == Role::networks ? " on secondary networks"
                           : client.second != Role::plain    ? " under policies and limits"
                                                             : ""));
      if (!client.first.empty()) clients_[client] = *pod++;
      const std::vector<Outcome> outcomes = client.first.empty()
                                                ? try_all(transformed(cases, &Case::attempt), 5s)
                                                : outcomes_from(clients_[client], cases.size());
      for (std::size_t at = 0; at < cases.size(); ++at) {
        if (outcomes.empty()) cases[at]->skipped = "the probe pod on " + client.first + " has failed";
        if (!outcomes.empty()) cases[at]->outcome = outcomes[at];
        if (has_egress_ip && !outcomes.empty() && !cases[at]->has_failed() && outcomes[at].source.empty())
          cases[at]->skipped = "it connects, but only `ovenbird probe` at --external can tell the source";
      }
    }
  }

  // None where the pod has failed.
  std::vector<Outcome> outcomes_from(const Document& pod, std::size_t count) {
    std::string last_error;
    std::vector<Outcome> outcomes;
    const auto has_reported = [&] {
      try {
        outcomes = read_outcomes(session_.log_of(pod));
        last_error = "it has not reported";
      } catch (const Error& error) {
        last_error = fmt::format(
            "its log cannot be read, as happens where large packets to or from the node are lost: {}",
            error.what());
      }
      return outcomes.size() == count;
    };
    if (!has_started(pod)) return {};
    if (Fixtures::await(has_reported, 60s)) return outcomes;
    blame(pod, last_error);
    return {};
  }

  void trace_failures() {
    const auto count = std::ranges::count_if(cases_, &Case::has_failed);
    if (count > 0) progress(fmt::format("Tracing {} failures", count));
    std::map<std::pair<std::string, std::string>, std::string> unreachable_agents;
    for (Case& each : cases_) {
      if (!each.has_failed() || each.attempt.kind == Attempt::Kind::multicast) continue;
      Fixtures::heed_interruption();
      TraceOptions options{.to = each.attempt.target.str(),
                           .protocol = each.outcome.protocol,
                           .family = each.attempt.target.family()};
      if (each.attempt.kind == Attempt::Kind::look_up)
        options = {.to = "svc/kube-system/" + dns_.name() + ":53", .protocol = "udp"};
      if (each.client.empty()) {
        options.from = setup_.own_address[each.attempt.target.family()].value_or(IpAddress()).str();
        options.via = each.target;
      } else if (each.role == Role::host) {
        options.from = "node/" + each.client;
      } else {
        options.from =
            fmt::format("pod/{}/{}", fixtures_.name_space(), clients_[{each.client, each.role}].name());
      }
      // An agent that is down takes seconds to give up on.
      std::string& failure = unreachable_agents[{each.client, each.target}];
      try {
        if (failure.empty()) each.trace = trace(session_, resolve_ends(session_, options).front());
      } catch (const Error& error) {
        failure = error.what();
      }
      each.trace_failure = failure;
    }
  }

  Session& session_;
  Fixtures& fixtures_;
  const CheckOptions& options_;
  TestSetup setup_;
  Document dns_;
  std::vector<Case> cases_;
  std::vector<Case> failed_pods_;
  std::map<Client, Document> clients_;
};

}  // namespace

int run_check(const CommonOptions& common, const CheckOptions& options) {
  Session session(common);
  const std::vector<Document> agents = session.agent_pods();
  if (agents.empty()) fail("Ovenbird's pod network is not installed in this cluster");
  std::vector<Case> cases;
  const std::vector<Document> nodes = choose_nodes(session, options, cases);
  check_hosts(session, nodes, cases);

  const bool has_multicast = uses_multicast(session);
  Fixtures fixtures(session, common.name_space, agents.front(), options.port, has_multicast);
  const auto clean_up = [&] {
    progress("Cleaning up");
    for (const std::string& left : fixtures.clear()) progress("Left behind: " + left);
  };
  try {
    std::ranges::move(SelfTest(session, fixtures, options).run(nodes, has_multicast),
                      std::back_inserter(cases));
  } catch (const Interrupted&) {
    clean_up();
    return kInterruptedStatus;
  } catch (const std::exception&) {
    clean_up();
    throw;
  }
  clean_up();
  print(common.output == "json" ? pretty(report_json(cases)) + "\n" : report_text(cases));
  return std::ranges::any_of(cases, &Case::has_failed) ? 1 : 0;
}

}  // namespace ovenbird::inspect
