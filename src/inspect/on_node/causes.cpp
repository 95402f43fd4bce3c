#include "inspect/on_node/causes.hpp"

#include "network/policy/acl_rows.hpp"
#include "network/policy/drop_label.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::inspect {
namespace {

std::vector<std::string> as_list(const std::string& object) {
  return object.empty() ? std::vector<std::string>() : std::vector{object};
}

std::string describe_row(const Document& row) {
  if (row["ip_prefix"]) return fmt::format("route {} via {}", row["ip_prefix"].text(), row["nexthop"].text());
  if (!row["match"]) return "load balancer " + row["name"].text();
  const std::string name = row["name"] ? row["name"].text() + " " : "";
  return fmt::format("{} {}with priority {}: {} ({})", row["direction"] ? "ACL" : "routing policy", name,
                     row["priority"].number(), row["action"].text(), row["match"].text());
}

Drop foreign_row(const Document& row) {
  return {"foreign-rule",
          fmt::format("Someone has added to OVN the {}. Ovenbird leaves such rows alone.", describe_row(row)),
          {},
          row["_uuid"].text()};
}

// Such as "the rule egress[2] in the Admin tier". Nothing for an ACL that stands for no written rule.
std::string rule_of(const Document& acl) {
  const Document marks = acl["external_ids"];
  if (!marks["ovenbird-rule"]) return {};
  const char* tier = marks["ovenbird-firewall"]  ? "EgressFirewall"
                     : marks["ovenbird-policy"]  ? "NetworkPolicy"
                     : acl["tier"].number() == 1 ? "Admin"
                                                 : "Baseline";
  return fmt::format("rule {} in the {} tier", marks["ovenbird-rule"].text(), tier);
}

Drop explain_denial(const Packet& packet, const LogicalFlow& acl) {
  const bool is_firewall = static_cast<bool>(acl.row["external_ids"]["ovenbird-firewall"]);
  return {is_firewall ? "egress-firewall" : "cluster-policy",
          fmt::format("{} denies {}, by its {}.", spoken(acl.object()),
                      traffic_of(packet, acl.row["direction"].text() == "to-lport"), rule_of(acl.row)),
          {acl.object()}};
}

std::optional<Step> explain_qos(const LogicalFlow& flow) {
  if (const Document rate = flow.row["bandwidth"]["rate"]; rate && !flow.is_foreign()) {
    return Step{"note",
                fmt::format("Limited to {} kbit/s by the pod's {}-bandwidth annotation", rate.number(),
                            flow.row["direction"].text() == "to-lport" ? "ingress" : "egress")};
  }
  const Document rule = flow.row["external_ids"]["ovenbird-rule"];
  if (!rule) return std::nullopt;
  return Step{
      "note",
      fmt::format("Marked with DSCP {} by the rule {}", flow.row["action"]["dscp"].number(), rule.text()),
      flow.object()};
}

// Of the pod's policies that have the rule, it names the first.
std::optional<Step> explain_shared(NodeDatabases& databases, const Packet& packet, const Document& acl) {
  // This one allows what the tier before has passed.
  if (acl["priority"].number() == network::kHighestPriority) return std::nullopt;
  const bool is_ingress = acl["direction"].text() == "to-lport";
  const std::string start = acl["external_ids"]["ovenbird-shared"].text() + "=";
  const std::string port =
      databases.port_with((is_ingress ? packet.destination : packet.source).address)["logical_port"].text();
  std::map<std::string, std::string> rules;
  for (const Document& group : databases.groups_of(port)) {
    const std::string notes = group["external_ids"]["ovenbird-shared-rules"].text();
    for (const std::string_view note : split(notes, ';')) {
      if (note.starts_with(start))
        rules.emplace(group["external_ids"]["ovenbird-policy"].text(), note.substr(start.size()));
    }
  }
  if (rules.empty()) return Step{"allow", "Allowed by a rule that several policies have"};
  return Step{"allow",
              fmt::format("Allowed {} by the rule {} in the NetworkPolicy tier", is_ingress ? "in" : "out",
                          rules.begin()->second),
              rules.begin()->first};
}

Drop explain_policies(NodeDatabases& databases, const Packet& packet, const DeadEnd& end,
                      const Document& acl) {
  const std::string direction = acl["direction"].text();
  const bool is_ingress = direction == "to-lport";
  const std::string port =
      port_in(databases, end.fields, is_ingress ? "reg15" : "reg14")["logical_port"].text();
  const std::vector<std::string> policies = databases.groups_on(port, direction, "ovenbird-policy");
  const std::string what = (is_ingress ? "in " : "out ") + traffic_of(packet, is_ingress);
  const bool is_past_limit = !databases.groups_on(port, direction, "ovenbird-limit").empty();
  return {
      "policy",
      fmt::format("{} {} the pod {} for {}, and no rule lets {}.{}",
                  policies.empty() ? "A NetworkPolicy" : join(policies, " and ", spoken),
                  policies.size() > 1 ? "isolate" : "isolates", pod_of_port(port),
                  is_ingress ? "ingress" : "egress", what,
                  is_past_limit ? " A policy of that pod is past a limit, so its rules do not count: see the "
                                  "Events of the namespace."
                                : ""),
      policies,
      {},
      is_ingress ? "ingress" : "egress"};
}

Drop source_ranges(const Packet& packet, const std::string& service) {
  return {
      "source-ranges",
      fmt::format("{} is not in the loadBalancerSourceRanges of {}.", packet.source.address, spoken(service)),
      as_list(service)};
}

Drop explain_acl(NodeDatabases& databases, const Packet& packet, const DeadEnd& end, const LogicalFlow& acl) {
  const Document marks = acl.row["external_ids"];
  if (acl.is_foreign()) return foreign_row(acl.row);
  if (marks["ovenbird-policy"] || marks["ovenbird-limit"])
    return explain_policies(databases, packet, end, acl.row);
  if (marks["ovenbird-cluster"] || marks["ovenbird-firewall"]) return explain_denial(packet, acl);
  if (marks["ovenbird-unknown"]) {
    return {
        "unknown-pod",
        fmt::format(
            "A cluster policy denies the pod some peers by their labels, and {} knows no pod with the address {}.",
            databases.node_info().node,
            (marks["ovenbird-unknown"].text() == "ingress" ? packet.source : packet.destination).address)};
  }
  if (marks["ovenbird-quarantine"])
    return {"pod-deleted", "The pod has been deleted, and is cut off until its containers have ended."};
  if (marks["ovenbird-refused"]) {
    return {
        "dropped",
        "The database refuses the rows of the pod's policies or EgressIP, so what they guard is closed. See ovenbird status."};
  }
  const std::string reason = marks[network::kDropMark].text();
  if (reason == "loopback") return {"dropped", "Pods may not send to a loopback address."};
  if (reason == "connection-limit") return {"dropped", "The pod has as many connections as a pod may have."};
  if (reason == "source-ranges") return source_ranges(packet, acl.object());
  if (reason == "tunnel-port") return {"dropped", "Pods may not send to the port of the nodes' tunnels."};
  return no_service(packet);
}

Drop explain_balancer(const LogicalFlow& flow) {
  if (flow.is_foreign()) return foreign_row(flow.row);
  return {"no-endpoints",
          fmt::format(
              fmt::runtime(flow.actions.contains("reject")
                               ? "{} has no ready endpoints, so the connection is refused."
                               : "{} has no ready endpoints on this node, and its traffic policy is Local."),
              spoken(flow.object())),
          as_list(flow.object())};
}

Drop missing_egress_ip(const std::string& object) {
  return {
      "no-egress-ip",
      fmt::format("{} selects the pod, but no node within reach holds one of its addresses of this family.",
                  object.empty() ? "An EgressIP" : spoken(object)),
      as_list(object)};
}

Drop explain_output(NodeDatabases& databases, const DeadEnd& end) {
  const Document port = port_in(databases, end.fields, "reg15");
  const std::string name = port["logical_port"].text();
  const std::string type = port["type"].text();
  if (type == "remote" && !name.contains("tstor-"))
    return {"tunnel", fmt::format("There is no tunnel to the node of the pod {}.", pod_of_port(name))};
  if (type == "remote")
    return {"tunnel", fmt::format("There is no tunnel to the node {}.", name.substr(name.find('-') + 1))};
  if (type.empty() && name.contains('_')) return unbound_port(databases.hop_for_port(name));
  return {"port-not-bound", fmt::format("The port {} is not bound. See ovenbird status.", name)};
}

std::optional<Drop> explain_logical(NodeDatabases& databases, const Packet& packet, const DeadEnd& end) {
  const LogicalFlow& flow = end.flow;
  const std::string& stage = flow.stage;
  const IpAddress& address = packet.destination.address;
  if (end.refusing_acl) return explain_acl(databases, packet, end, *end.refusing_acl);
  if (stage.empty()) return std::nullopt;
  if (!flow.actions.contains("drop;") && !flow.actions.contains('{')) {
    if (flow.actions.ends_with("output;") && end.hit.priority == 0) return explain_output(databases, end);
    return std::nullopt;
  }
  if (stage == "ls_in_lb" || stage == "lr_in_dnat") return explain_balancer(flow);
  if (flow.is_foreign()) return foreign_row(flow.row);
  if (stage == "lr_in_policy") return missing_egress_ip(flow.object());
  // The gateway router discards nothing but the Service ranges.
  if (flow.row["ip_prefix"] &&
      databases.hop_for(static_cast<std::int64_t>(end.fields.number("metadata"))).role == "gateway-router")
    return no_service(packet);
  if (stage == "lr_in_ip_routing")
    return Drop{"no-route", fmt::format("There is no route to {}: no node has that address.", address)};
  if (stage == "lr_in_arp_request" || stage == "lr_in_arp_resolve" || stage == "ls_in_l2_unknown")
    return Drop{"no-route",
                fmt::format("No pod on {} has the address {}.", databases.node_info().node, address)};
  if (stage.contains("port_sec"))
    return Drop{"dropped", "The packet's addresses are not those of the pod's port."};
  if (stage == "lr_in_ip_input")
    return Drop{"dropped", fmt::format("A router takes no such packet for {}.", address)};
  return Drop{"dropped", fmt::format("OVN drops it in the stage {}.", stage)};
}

}  // namespace

std::optional<Step> explain_step(NodeDatabases& databases, const Packet& packet, const LogicalFlow& flow) {
  if (flow.stage.ends_with("_qos")) return explain_qos(flow);
  const std::string action = flow.row["action"].text();
  const bool allows = flow.row["direction"] && action != "drop" && action != "reject";
  const bool routes =
      action == "reroute" || (flow.row["ip_prefix"] && flow.row["nexthop"].text() != "discard");
  if (flow.is_foreign() && (allows || routes))
    return Step{allows ? "allow" : "route",
                "By a row that Ovenbird did not write: " + describe_row(flow.row)};
  if (const std::string rule = rule_of(flow.row); allows && !rule.empty()) {
    if (action == "pass" && !flow.row["external_ids"]["ovenbird-firewall"])
      return Step{"pass", "Passed on to the next tier by the " + rule, flow.object()};
    return Step{
        "allow",
        fmt::format("Allowed {} by the {}", flow.row["direction"].text() == "to-lport" ? "in" : "out", rule),
        flow.object()};
  }
  if (allows && flow.row["external_ids"]["ovenbird-shared"])
    return explain_shared(databases, packet, flow.row);
  if (action == "reroute" && !flow.object().empty())
    return Step{"route", "Sent towards the egress IP", flow.object()};
  return std::nullopt;
}

Drop explain_drop(NodeDatabases& databases, const Packet& packet, const DeadEnd& end) {
  const Fields match(end.hit.match);
  std::optional<Drop> drop = explain_logical(databases, packet, end);
  if (drop) {
    const LogicalFlow& flow = end.refusing_acl.value_or(end.flow);
    if (drop->rule.empty()) drop->rule = fmt::format("{}: {}", flow.stage, flow.match);
    return *drop;
  }
  if (match.number("pkt_mark") == network::kEgressMark) {
    drop = missing_egress_ip({});
  } else if (end.bridge != "br-int" && match.number("ct_tp_dst") != 0) {
    drop = source_ranges(packet, databases.balancer_for(packet));
  } else if (end.hit.priority == 0) {
    drop = {"dropped", fmt::format("No flow of {} takes the packet. See ovenbird status.", end.bridge)};
  } else {
    drop = {"flow", fmt::format("A flow of {} drops it: {}.", end.bridge, end.hit.match)};
  }
  drop->rule =
      fmt::format("{}: table={},priority={},{}", end.bridge, end.hit.table, end.hit.priority, end.hit.match);
  return *drop;
}

Document port_in(NodeDatabases& databases, const Fields& fields, const char* reg) {
  return databases.port_at(static_cast<std::int64_t>(fields.number("metadata")),
                           static_cast<std::int64_t>(fields.number(reg)));
}

std::string traffic_of(const Packet& packet, bool is_ingress) {
  const std::string traffic =
      packet.has_ports() ? fmt::format("{} port {}", packet.protocol, packet.destination.port) : "icmp";
  return fmt::format("{} {} {}", traffic, is_ingress ? "from" : "to",
                     (is_ingress ? packet.source : packet.destination).address);
}

Drop unbound_port(const Hop& owner) {
  const bool is_pod = owner.role == "pod";
  return {"port-not-bound",
          fmt::format("The port {}{} is not bound on {}: {} is not plugged in, or ovn-controller is down.",
                      is_pod ? "of the pod " : "", owner.name, owner.node, is_pod ? "the pod" : "it"),
          {(is_pod ? "Pod/" : "Port/") + owner.name}};
}

}  // namespace ovenbird::inspect
