#include "inspect/on_node/host_walk.hpp"

#include "base/process.hpp"
#include "host/nftables.hpp"
#include "inspect/blocking.hpp"
#include "inspect/on_node/interference.hpp"

namespace ovenbird::inspect {
namespace {

std::optional<HostRoute> route_for(const HostPacket& packet, Leg& leg) {
  std::vector<std::string> conditions{"mark", std::to_string(packet.mark)};
  if (!packet.in_link.empty())
    conditions.insert(conditions.end(), {"from", packet.now.source.address.str(), "iif", packet.in_link});
  const IpAddress& destination = packet.now.destination.address;
  auto route = look_up_route(destination, conditions);
  if (!route) {
    leg.drop = {"no-route", packet.in_link.empty() || !look_up_route(destination)
                                ? fmt::format("The host has no route to {}.", destination)
                                : fmt::format("The host does not forward from {} on {} to {}.",
                                              packet.now.source.address, packet.in_link, destination)};
  }
  return route;
}

// nftables rules do not name their EgressIP, but the OVN step that routed the packet to the host does.
std::string last_steering(const Leg& leg) {
  std::string object;
  for (const Hop& hop : leg.hops) {
    for (const Step& step : hop.steps) {
      if (step.action == "route") object = step.object;
    }
  }
  return object;
}

}  // namespace

std::optional<HostRoute> look_up_route(const IpAddress& destination,
                                       const std::vector<std::string>& conditions) {
  Command command{{"ip", "-json", "route", "get", destination.str()}};
  append(command.arguments, conditions);
  std::vector<Document> routes;
  try {
    routes = parse_document(run_command(command)).items();
  } catch (const Error& error) {
    if (!std::string_view(error.what()).contains("RTNETLINK answers")) throw;
  }
  if (routes.empty()) return std::nullopt;
  const Document& route = routes.front();
  return HostRoute{route["dev"].text(), IpAddress::parse(route["gateway"].text()).value_or(destination),
                   IpAddress::parse(route["prefsrc"].text()).value_or(destination),
                   route["type"].text() == "local"};
}

RouteOracle kernel_routes() {
  return {
      .is_local =
          [](const IpAddress& address) { return look_up_route(address).value_or(HostRoute()).is_local; },
      .link_to = [](const IpAddress& address) { return look_up_route(address).value_or(HostRoute()).link; },
      .masquerade_address =
          [](const HostPacket& packet) {
            const auto route = look_up_route(packet.now.destination.address,
                                             {"oif", packet.out_link, "mark", std::to_string(packet.mark)});
            return route ? route->preferred_source : packet.now.source.address;
          }};
}

std::string link_with(const IpAddress& address) {
  const Command command{{"ip", "-json", "address", "show", "to", address.str()}};
  for (const Document& link : parse_document(run_command(command)).items()) {
    if (link["ifname"]) return link["ifname"].text();
  }
  return {};
}

std::optional<HostRoute> HostWalk::cross(const std::string& in_link, Leg& leg) {
  const std::string& node = databases_.node_info().node;
  leg.hops.push_back({"host", node, node});
  HostPacket packet{leg.packet, leg.packet, in_link};
  const bool is_own = in_link.empty();
  if (is_own) {
    const auto first = route_for(packet, leg);
    if (!first) return std::nullopt;
    if (packet.now.source.address.is_unspecified()) packet.now.source.address = first->preferred_source;
    packet.original = packet.now;
    packet.out_link = first->link;
  }
  if (!passes(is_own ? "output" : "prerouting", packet, leg)) return std::nullopt;
  auto route = route_for(packet, leg);
  if (!route) return std::nullopt;
  if (route->is_local) {
    if (is_own) packet.in_link = "lo";
    passes("input", packet, leg);
    return std::nullopt;
  }
  packet.out_link = route->link;
  if ((!is_own && !passes("forward", packet, leg)) || !passes("postrouting", packet, leg))
    return std::nullopt;
  return route;
}

bool HostWalk::passes(std::string_view hook, HostPacket& packet, Leg& leg) {
  if (!rules_) rules_.emplace(parse_document(host::list_nftables()), kernel_routes());
  std::vector<Step> steps;
  leg.drop = rules_->run_hook(hook, packet, steps);
  leg.packet = packet.now;
  for (Step& step : steps) {
    if (step.action == "dnat") step.object = databases_.balancer_for(packet.original);
    if (step.action == "snat" && packet.mark != 0) step.object = last_steering(leg);
    leg.add(std::move(step));
  }
  if (leg.drop && leg.drop->rule.ends_with(" inet ovenbird")) {
    explain_own_rule(packet, *leg.drop);
  } else if (leg.drop && hook == "forward" && leg.drop->rule.starts_with("the policy ")) {
    leg.drop->message += " " + forwarding_advice(databases_.node_info());
  }
  return !leg.drop;
}

void HostWalk::explain_own_rule(const HostPacket& packet, Drop& drop) {
  const std::string service = databases_.balancer_for(packet.original);
  if (drop.rule.contains(" chain guard ")) {
    drop = {"source-ranges",
            fmt::format("{} is not in the loadBalancerSourceRanges of {}.", packet.now.source.address,
                        spoken(service)),
            {service},
            drop.rule};
  } else if (drop.rule.contains(" chain prerouting ")) {
    drop = {"no-endpoints",
            spoken(service) + " has no ready endpoints on this node, and its traffic policy is Local.",
            {service},
            drop.rule};
  } else if (drop.rule.contains(" chain to_pods ")) {
    drop = {
        "no-route",
        "A host forwards from outside only to its own pods, and nothing that has a pod's address as its source.",
        {},
        drop.rule};
  } else if (drop.rule.contains(" chain leaks ")) {
    drop = {"no-egress-ip", "The pod's packet would leave without its egress IP.", {}, drop.rule};
  }
}

}  // namespace ovenbird::inspect
