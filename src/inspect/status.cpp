#include "inspect/status.hpp"

#include <set>

#include "inspect/egress_problems.hpp"
#include "inspect/network_status.hpp"
#include "inspect/terminal.hpp"
#include "network/api/cluster_policy.hpp"
#include "network/api/egress_firewall.hpp"
#include "network/api/egress_ip.hpp"
#include "network/api/egress_qos.hpp"
#include "network/api/ignored_kinds.hpp"
#include "operators/neutron/kinds.hpp"

namespace ovenbird::inspect {
namespace {

using operators::array_at;

json::object node_status(const Document& node, const Document& answer) {
  const Document agent = answer["agent"];
  json::object out{{"name", node.name()}, {"ready", node.is("Ready")}, {"subnets", json::array()}};
  operators::copy_to(out, "subnets", ovn_annotation(node, "node-subnets")["default"]);
  operators::copy_to(out, "mode",
                     agent["mode"].otherwise(ovn_annotation(node, "l3-gateway-config")["default"]["mode"]));
  for (const char* key : {"datapath", "version", "pods"}) operators::copy_to(out, key, agent[key]);
  out["sync"] = agent["sync"].text("unknown");
  out["daemons"] = answer["daemons"].object();
  operators::object_at(out, "daemons")["agent"] = agent ? "ok" : "down";
  operators::set_text(out, "problem", answer["error"].text(agent["problem"].text()));
  if (!answer["findings"].items().empty()) out["findings"] = answer["findings"].value();
  return out;
}

json::array egress_status(Session& session) {
  json::array out;
  auto causes = unheld_egress_ips(session);
  for (const Document& object : session.list(network::kEgressIps)) {
    for (const Document& address : object["spec"]["egressIPs"].items()) {
      json::object each{{"name", object.name()}, {"address", address.text()}, {"node", ""}};
      for (const Document& item : object["status"]["items"].items()) {
        if (IpAddress::parse(item["egressIP"].text()) == IpAddress::parse(address.text()))
          each["node"] = item["node"].text();
      }
      operators::set_text(each, "problem", each["node"] == "" ? causes[object.name()][address.text()] : "");
      out.push_back(std::move(each));
    }
  }
  return out;
}

// A user's role may be older than a kind, and that is no reason to show nothing.
std::vector<Document> list_if_allowed(Session& session, const kube::Resource& kind, json::object& status) {
  try {
    return session.list(kind);
  } catch (const kube::ApiError& error) {
    if (error.status != kube::kForbidden) throw;
    array_at(status, "forbidden").emplace_back(kind.kind);
    return {};
  }
}

json::object naming(const kube::Resource& kind, const Document& object) {
  return {{"kind", kind.kind}, {"namespace", object.name_space()}, {"name", object.name()}};
}

void add_failed_policies(Session& session, json::object& status) {
  for (const kube::Resource* kind :
       {&network::kClusterNetworkPolicies, &network::kAdminNetworkPolicies,
        &network::kBaselineAdminNetworkPolicies, &network::kEgressFirewalls, &network::kEgressQoses}) {
    for (const Document& policy : list_if_allowed(session, *kind, status)) {
      const Document ready = policy.condition("Ready");
      std::string problem = ready["status"].text() == "False" ? ready["message"].text() : "";
      for (const std::string& message : policy["status"]["messages"].texts()) {
        if (problem.empty() && message.contains("not correctly applied")) problem = message;
      }
      if (problem.empty()) continue;
      json::object failed = naming(*kind, policy);
      failed["problem"] = problem;
      array_at(status, "failedPolicies").push_back(std::move(failed));
    }
  }
}

// The agents know of the annotations.
void add_ignored(Session& session, const std::vector<Document>& answers, json::object& status) {
  for (const kube::Resource& kind : network::kIgnoredKinds) {
    for (const Document& object : list_if_allowed(session, kind, status))
      array_at(status, "ignored").push_back(naming(kind, object));
  }
  std::set<std::string> seen;
  for (const Document& answer : answers) {
    for (const Document& each : answer["agent"]["ignored"].items()) {
      if (seen.insert(json::serialize(each.value())).second)
        array_at(status, "ignored").push_back(each.value());
    }
  }
}

std::string full_name(const Document& each) {
  return kube::Key{each["namespace"].text(), each["name"].text()}.str();
}

json::object resource_status(const kube::Resource& kind, const Document& resource) {
  const Document ready = resource.condition("Ready");
  const bool is_current = ready["observedGeneration"].number() == resource["metadata"]["generation"].number();
  json::object out{{"kind", kind.kind},
                   {"namespace", resource.name_space()},
                   {"name", resource.name()},
                   {"ready", is_current && resource.is("Ready")}};
  operators::set_text(out, "waitingFor",
                      resource["spec"]["suspend"].flag() ? "spec.suspend to be unset"
                      : !is_current                      ? "the operator to look at it"
                      : resource.is("Ready")             ? ""
                                                         : ready["message"].text());
  return out;
}

std::string daemons_in_words(const Document& daemons) {
  std::vector<std::string> unwell;
  for (const auto& [name, state] : daemons.fields()) {
    if (state.text() != "ok") unwell.push_back(name + " " + state.text());
  }
  return unwell.empty() ? "ok" : join(unwell, ", ");
}

std::string status_screen(const Document& status) {
  std::vector<std::string> parts;
  const auto add = [&](const char* key, std::vector<std::string> heads, const auto& cells) {
    std::vector<std::vector<std::string>> rows{std::move(heads)};
    for (const Document& item : status[key].items()) rows.push_back(cells(item));
    if (rows.size() > 1) parts.push_back(table(rows));
  };
  add("nodes", {"NODE", "SUBNETS", "MODE", "VERSION", "PODS", "SYNC", "DAEMONS"}, [](const Document& node) {
    const std::string subnets = join(node["subnets"].texts(), ",");
    return std::vector{node["name"].text(),
                       subnets.empty() ? "-" : subnets,
                       node["mode"].text("-"),
                       node["version"].text("-"),
                       node["pods"] ? std::to_string(node["pods"].number()) : "-",
                       node["sync"].text(),
                       daemons_in_words(node["daemons"])};
  });
  if (parts.empty()) parts.emplace_back("No node runs Ovenbird's pod network.\n");
  for (const Document& node : status["nodes"].items()) {
    const auto warn = [&](const Document& text) {
      parts.back() +=
          fmt::format("  {} {}: {}\n", styled(kRed, "!"), node["name"].text(), printable(text.text()));
    };
    if (node["problem"]) warn(node["problem"]);
    for (const Document& finding : node["findings"].items()) warn(finding["message"]);
  }
  add("egressIPs", {"EGRESS IP", "ADDRESS", "HELD BY"}, [](const Document& each) {
    return std::vector{each["name"].text(), each["address"].text(),
                       each["problem"] ? "no node: " + each["problem"].text() : each["node"].text("no node")};
  });
  add("networks", {"NETWORK", "TOPOLOGY", "SUBNETS", "PODS", "WAITING", "NODES", "PROBLEM"},
      [](const Document& each) {
        const auto count = [&](const char* key) { return std::to_string(each[key].number()); };
        const std::string subnets = join(each["subnets"].texts(), ",");
        return std::vector{each["name"].text(),   each["topology"].text("-"), subnets.empty() ? "-" : subnets,
                           count("pods"),         count("waiting"),           count("nodes"),
                           each["problem"].text()};
      });
  add("failedPolicies", {"KIND", "POLICY", "PROBLEM"}, [](const Document& each) {
    return std::vector{each["kind"].text(), full_name(each), each["problem"].text()};
  });
  add("ignored", {"KIND", "OBJECT", "OVENBIRD IGNORES"}, [](const Document& each) {
    return std::vector{each["kind"].text(), full_name(each), each["settings"].text("all of it")};
  });
  if (status["forbidden"])
    parts.push_back(fmt::format("You may not list these kinds, so they are left out: {}\n",
                                join(status["forbidden"].texts(), ", ")));
  add("resources", {"KIND", "RESOURCE", "READY", "WAITING FOR"}, [](const Document& each) {
    return std::vector<std::string>{each["kind"].text(), each["namespace"].text() + "/" + each["name"].text(),
                                    each["ready"].flag() ? "yes" : "no", each["waitingFor"].text()};
  });
  return join(parts, "\n");
}

}  // namespace

void run_status(const CommonOptions& options) {
  Session session(options);
  json::object status{{"nodes", json::array()},    {"egressIPs", egress_status(session)},
                      {"networks", json::array()}, {"failedPolicies", json::array()},
                      {"ignored", json::array()},  {"resources", json::array()}};
  const std::vector<Document>& nodes = session.nodes();
  const bool has_pod_network =
      !session.agent_pods().empty() || std::ranges::any_of(nodes, [](const Document& node) {
        return static_cast<bool>(ovn_annotation(node, "node-subnets"));
      });
  if (has_pod_network) {
    const std::vector<Document> answers = session.ask_all(nodes, {});
    for (std::size_t at = 0; at < nodes.size(); ++at)
      array_at(status, "nodes").push_back(node_status(nodes[at], answers[at]));
    json::array networks =
        network_status([&](const kube::Resource& kind) { return list_if_allowed(session, kind, status); });
    status["networks"] = std::move(networks);
    add_failed_policies(session, status);
    add_ignored(session, answers, status);
  }
  for (const kube::Resource* kind : {&operators::kCentrals, &operators::kChassis,
                                     &operators::neutron::kNeutrons, &operators::neutron::kAgents}) {
    for (const Document& resource : session.list(*kind, options.name_space))
      array_at(status, "resources").push_back(resource_status(*kind, resource));
  }
  print(options.output == "json" ? pretty(status) + "\n" : status_screen(Document(std::move(status))));
}

}  // namespace ovenbird::inspect
