#include "inspect/flows/flow_text.hpp"

#include "base/timestamp.hpp"

namespace ovenbird::inspect {
namespace {

using network::Flow;
using network::FlowCount;
using network::FlowEnd;

// {0} stands for the objects, and {1} for the rule.
const char* meaning_of(const std::string& reason) {
  static const std::map<std::string_view, const char*> meanings{
      {"policy", "isolated by {0}, and no {1} rule allows it"},
      {"cluster-policy", "denied by the rule {1} of {0}"},
      {"egress-firewall", "denied by the rule {1} of {0}"},
      {"unknown-pod",
       "a cluster policy selects peers by labels, and the node knows no pod with that address"},
      {"pod-deleted", "the pod has been deleted, and is cut off until its containers have ended"},
      {"rows-refused", "the database refuses the rows of the pod's policies; see ovenbird status"},
      {"no-endpoints", "{0} has no ready endpoints"},
      {"no-local-endpoints", "{0} has no ready endpoints on the node, and its traffic policy is Local"},
      {"no-service", "no Service has that address and port"},
      {"source-ranges", "the source is not in the loadBalancerSourceRanges of {0}"},
      {"no-egress-ip", "no node within reach holds an address of {0}"},
      {"no-route", "no pod has that address, or no route leads there"},
      {"spoofed", "it was sent from an address that is not the pod's"},
      {"connection-limit", "the pod has as many connections as a pod may have"},
      {"connection-cut", "it answers a connection that a policy has cut"},
      {"invalid-state", "it belongs to no connection that is known"},
      {"multicast", "multicast stays within a namespace that has turned it on"},
      {"loopback", "pods may not send to a loopback address"},
      {"tunnel-port", "pods may not send to the port of the nodes' tunnels"},
      {"removed-rule", "denied by a rule that was removed right after"},
      {"foreign-rule", "denied by an ACL that someone else has added to OVN"}};
  const auto* found = lookup(meanings, reason);
  return found != nullptr ? *found : "{0} {1}";
}

std::string time_text(network::Second time) {
  return format_timestamp(Timestamp(std::chrono::seconds(time))).substr(0, 19) + "Z";
}

void add_end(json::object& out, const std::string& side, const FlowEnd& end) {
  out[side] = end.str();
  if (!end.workload.empty()) out[side + "Workload"] = end.group();
  out[side + "Address"] = end.address.str();
}

json::object flow_json(const Flow& flow, const FlowCount& count) {
  json::object out{{"time", time_text(count.last)}, {"firstTime", time_text(count.first)}};
  add_end(out, "source", flow.source);
  add_end(out, "destination", flow.destination);
  if (!flow.service.empty()) out["service"] = "svc/" + flow.service.str();
  operators::set_text(out, "network", flow.network.view());
  out["protocol"] = network::ip_protocol_name(flow.protocol);
  out["port"] = flow.port;
  out["verdict"] = flow.is_dropped() ? "dropped" : "allowed";
  out["cause"] = cause_text(flow.cause);
  operators::set_text(out, "reason", flow.cause.reason.str());
  for (const std::string_view object : split(flow.cause.objects.view(), ','))
    operators::array_at(out, "objects").emplace_back(object);
  operators::set_text(out, "rule", flow.cause.rule.str());
  out["count"] = count.count;
  return out;
}

}  // namespace

std::string port_text(const Flow& flow) {
  const std::string protocol = network::ip_protocol_name(flow.protocol);
  return flow.port == 0 ? protocol : fmt::format("{}/{}", protocol, flow.port);
}

std::string cause_text(const network::DropCause& cause) {
  if (cause.reason.empty()) return {};
  std::string objects =
      join(split(cause.objects.view(), ','), " and ", [](auto each) { return spoken(std::string(each)); });
  if (objects.empty())
    objects = cause.reason == "policy"         ? "a NetworkPolicy"
              : cause.reason == "no-egress-ip" ? "its EgressIP"
                                               : "the Service";
  return cause.reason.str() + ": " +
         fmt::format(fmt::runtime(meaning_of(cause.reason.str())), objects, cause.rule.str());
}

std::vector<std::string> flow_cells(const Flow& flow, const FlowCount& count) {
  return {local_time(count.last),
          flow.source.str(),
          flow.destination.str() + (flow.service.empty() ? "" : " via svc/" + flow.service.str()) +
              (flow.network.empty() ? "" : " on " + flow.network.str()),
          port_text(flow),
          flow.is_dropped() ? "dropped" : "allowed",
          std::to_string(count.count),
          cause_text(flow.cause)};
}

network::FlowCounts without_families(const network::FlowCounts& flows) {
  network::FlowCounts merged;
  for (const auto& [each, count] : flows) {
    Flow flow = each;
    for (FlowEnd* end : {&flow.source, &flow.destination}) {
      if (end->kind != FlowEnd::Kind::address) end->address = {};
    }
    merged[flow] += count;
  }
  return merged;
}

std::vector<std::pair<Flow, FlowCount>> in_order(const network::FlowCounts& flows) {
  std::vector<std::pair<Flow, FlowCount>> sorted(flows.begin(), flows.end());
  std::ranges::stable_sort(sorted, {}, [](const auto& each) { return each.second.last; });
  return sorted;
}

json::object to_json(const FlowAnswer& answer) {
  json::array flows;
  for (const auto& [flow, count] : in_order(answer.flows)) flows.push_back(flow_json(flow, count));
  json::object out{{"flows", std::move(flows)}, {"skipped", answer.skipped}};
  out["notes"] = json::array(answer.notes.begin(), answer.notes.end());
  return out;
}

}  // namespace ovenbird::inspect
