#include "inspect/on_node/neutron_causes.hpp"

namespace ovenbird::inspect {
namespace {

Drop by_security_groups(NodeDatabases& databases, const Packet& packet, const DeadEnd& end,
                        const LogicalFlow& acl) {
  const bool is_ingress = acl.stage.starts_with("ls_out");
  const Document port = port_in(databases, end.fields, is_ingress ? "reg15" : "reg14");
  const Hop owner = databases.hop_for_port(port["logical_port"].text());
  const std::string listed = port["external_ids"]["neutron:security_group_ids"].text();
  const std::vector<std::string_view> groups = split(listed, ' ');
  const std::string what = fmt::format("{} {}", is_ingress ? "in" : "out", traffic_of(packet, is_ingress));
  Drop drop{.cause = "security-group",
            .objects = {"Port/" + port["logical_port"].text()},
            .direction = is_ingress ? "ingress" : "egress"};
  for (const std::string_view id : groups) drop.objects.push_back(fmt::format("SecurityGroup/{}", id));
  drop.message =
      groups.empty()
          ? fmt::format("The {} {} has no security group, so nothing lets {}.", owner.role, owner.name, what)
          : fmt::format("The {} {} has the security group{} {}, and no rule there lets {}.", owner.role,
                        owner.name, groups.size() > 1 ? "s" : "", join(groups, " and "), what);
  return drop;
}

Drop by_stage(NodeDatabases& databases, const Packet& packet, const DeadEnd& end) {
  const std::string& stage = end.flow.stage;
  const IpAddress& address = packet.destination.address;
  const Hop here = databases.hop_for(static_cast<std::int64_t>(end.fields.number("metadata")));
  if (stage == "lr_in_ip_routing")
    return {"no-route",
            fmt::format("The router {} has no route to {}.", here.name, address),
            {"Router/" + here.name}};
  if (stage == "lr_in_arp_request" || stage == "lr_in_arp_resolve" || stage == "ls_in_l2_unknown")
    return {"no-route",
            fmt::format("No port at the {} {} has the address {}.", here.role, here.name, address)};
  if (stage.contains("port_sec")) return {"dropped", "The packet's addresses are not those of the port."};
  if (!end.flow.actions.ends_with("output;"))
    return {"dropped",
            fmt::format("OVN drops it at the {} {}, in the stage {}.", here.role, here.name, stage)};
  const Document port = port_in(databases, end.fields, "reg15");
  Hop owner = databases.hop_for_port(port["logical_port"].text());
  if (!port["chassis"]) owner.node = "any node";
  return unbound_port(owner);
}

}  // namespace

// The bits of an ACL's verdict. See ovn-northd(8).
bool is_refusal(const LogicalFlow& flow) {
  return flow.actions.contains("reg8[17] = 1") || flow.actions.contains("reg8[18] = 1");
}

std::optional<Step> explain_neutron_step(const LogicalFlow& flow) {
  if (!flow.stage.ends_with("_eval") || !flow.actions.contains("reg8[16] = 1")) return std::nullopt;
  std::string group(between(flow.match, "@pg_", " )"));
  if (group.empty()) return std::nullopt;
  std::ranges::replace(group, '_', '-');
  return Step{"allow",
              fmt::format("Allowed {} by a security group", flow.stage.starts_with("ls_out") ? "in" : "out"),
              "SecurityGroup/" + group};
}

Drop explain_neutron_drop(NodeDatabases& databases, const Packet& packet, const DeadEnd& end) {
  if (end.flow.stage.empty()) return explain_drop(databases, packet, end);
  Drop drop = end.refusing_acl ? by_security_groups(databases, packet, end, *end.refusing_acl)
                               : by_stage(databases, packet, end);
  const LogicalFlow& flow = end.refusing_acl ? *end.refusing_acl : end.flow;
  drop.rule = fmt::format("{}: {}", flow.stage, flow.match);
  return drop;
}

}  // namespace ovenbird::inspect
