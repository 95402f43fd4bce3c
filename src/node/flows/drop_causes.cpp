#include "node/flows/drop_causes.hpp"

#include "network/egress_ip/egress_ips.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/pods/pod_ports.hpp"
#include "network/policy/drop_label.hpp"
#include "network/policy/network_policies.hpp"
#include "network/secondary/multi_network_policies.hpp"

namespace ovenbird::node {
namespace {

using network::DropCause;
using network::FlowEnd;

DropCause cause_of_acl(const ovsdb::Datum& marks) {
  const auto mark = [&](const std::string& name) { return marks.text_at("ovenbird-" + name); };
  if (!mark("policy").empty() || !mark("limit").empty()) return {"policy"};
  if (!mark("cluster").empty()) return {"cluster-policy", mark("cluster"), mark("rule")};
  if (!mark("firewall").empty()) return {"egress-firewall", mark("firewall"), mark("rule")};
  if (!mark("unknown").empty()) return {"unknown-pod"};
  if (!mark("quarantine").empty()) return {"pod-deleted"};
  if (!mark("refused").empty()) return {"rows-refused"};
  if (mark("owner").empty()) return {"foreign-rule"};
  return {marks.text_at(network::kDropMark), mark("owner").starts_with("Service/") ? mark("owner") : ""};
}

kube::Key key_of(const FlowEnd& end) { return {end.name_space, end.name.str()}; }

}  // namespace

DroppedPacket DropCauses::with_true_source(DroppedPacket packet) const {
  if (packet.point != DropPoint::port_security) return packet;
  const Family family = packet.seen.source.family();
  packet.seen.source = IpAddress(family);
  for (const auto& [attachment, sandbox] : zone_.sandboxes.peek()) {
    const ovsdb::Row* interface = vswitch_.find(network::sandbox_interface(sandbox));
    if (interface == nullptr || (*interface)["ofport"].integer() != packet.in_port) continue;
    const std::vector<Subnet>& own = sandbox.allocation.assigned.addresses;
    if (own.empty()) break;
    packet.seen.source = (first_of(own, family) != nullptr ? *first_of(own, family) : own.front()).address;
  }
  return packet;
}

void DropCauses::read_acls() {
  earlier_acls_ = std::exchange(acls_, {});
  revision_read_ = northbound_.reached(northbound_.revision()) ? northbound_.revision() : 0;
  northbound_.replica().visit_rows([this](const ovsdb::Uuid& uuid) {
    const ovsdb::Row& row = *northbound_.replica().find(uuid);
    if (&row.table() != &network::nb::kAcl || row["action"].text() != "drop") return;
    const bool is_ingress = row["direction"].text() == "to-lport";
    acls_[row["label"].integer()] = {cause_of_acl(row["external_ids"]),
                                     is_ingress ? network::Direction::ingress : network::Direction::egress};
  });
}

const DropCauses::Acl* DropCauses::find_acl(std::uint32_t label) {
  const bool is_stale = revision_read_ != northbound_.revision() || !acls_.contains(label);
  if (is_stale && std::exchange(may_read_acls_, false)) read_acls();
  const Acl* found = lookup(acls_, label);
  return found != nullptr ? found : lookup(earlier_acls_, label);
}

void DropCauses::explain_acl(const DroppedPacket& packet, ExplainedDrop& drop) {
  DropCause& cause = drop.flow.cause;
  if (packet.label == 0) {
    cause = {packet.is_invalid ? "invalid-state" : packet.is_reply ? "connection-cut" : "foreign-rule"};
    return;
  }
  const Acl* acl = find_acl(packet.label);
  if (acl == nullptr) {
    cause = {"removed-rule"};
    return;
  }
  cause = acl->cause;
  const FlowEnd& subject =
      acl->direction == network::Direction::ingress ? drop.flow.destination : drop.flow.source;
  drop.name_space = subject.name_space;
  if (cause.reason != "policy") return;
  constexpr std::size_t kMostNamed = 8;
  auto policies = packet.network_id == 0
                      ? zone_.feature<network::NetworkPolicies>().isolating(key_of(subject), acl->direction)
                      : zone_.feature<network::MultiNetworkPolicies>().isolating(
                            key_of(subject), packet.network_id, acl->direction);
  policies.resize(std::min(policies.size(), kMostNamed));
  cause.objects = join(policies, ",");
  cause.rule = network::direction_name(acl->direction);
}

DropCause DropCauses::cause_elsewhere(const DroppedPacket& packet, const network::Flow& flow) const {
  const IpAddress& address = packet.seen.destination.address;
  const bool is_to_service = flow.destination.kind == FlowEnd::Kind::service;
  const std::string service = is_to_service ? "Service/" + key_of(flow.destination).str() : "";
  if (packet.point == DropPoint::port_security) return {"spoofed"};
  if (packet.network_id != 0) return {flow.destination.name.empty() ? "no-route" : ""};
  if (packet.point == DropPoint::refusing_balancer) return {"no-endpoints", service};
  if (packet.point == DropPoint::silent_balancer) return {"no-local-endpoints", service};
  if (packet.point == DropPoint::egress_ip) {
    const std::string name =
        zone_.feature<network::EgressIps>().object_of(key_of(flow.source), address.family());
    return {"no-egress-ip", name.empty() ? "" : "EgressIP/" + name};
  }
  if (packet.point == DropPoint::routing)
    return {any_contains(zone_.node()->service_ranges, address) ? "no-service" : "no-route"};
  const bool is_nobodys =
      any_contains(zone_.node()->allocation.subnets, address) && flow.destination.name.empty();
  return {is_nobodys ? "no-route" : ""};
}

std::optional<ExplainedDrop> DropCauses::explain(const DroppedPacket& packet,
                                                 const network::AddressNames& names) {
  const host::Conversation& seen = packet.seen;
  // Every pod solicits routers and reports its groups, to no avail and no harm.
  const bool is_on_link = seen.destination.address.is_link_local() || seen.destination.address.is_multicast();
  if (zone_.node() == nullptr || (is_on_link && seen.destination.port == 0)) return std::nullopt;
  ExplainedDrop drop;
  network::Flow& flow = drop.flow;
  if (packet.network_id == 0) {
    flow = {.source = names.of(seen.source), .destination = names.of(seen.destination, seen.protocol)};
    const FlowEnd first = names.of(packet.sent_to, seen.protocol);
    if (first.kind == FlowEnd::Kind::service && first != flow.destination) flow.service = key_of(first).str();
  } else if (auto named = names.on_network(packet.network_id, seen.source, seen.destination.address)) {
    flow = std::move(*named);
  } else {
    return std::nullopt;
  }
  flow.protocol = seen.protocol;
  flow.port = seen.destination.port;
  const bool is_balancer =
      packet.point == DropPoint::refusing_balancer || packet.point == DropPoint::silent_balancer;
  drop.name_space =
      (is_balancer || flow.source.name_space.empty() ? flow.destination : flow.source).name_space;
  if (packet.point == DropPoint::acl) {
    explain_acl(packet, drop);
  } else {
    flow.cause = cause_elsewhere(packet, flow);
  }
  return flow.is_dropped() ? std::optional(std::move(drop)) : std::nullopt;
}

}  // namespace ovenbird::node
