#include "inspect/secondary_ports.hpp"

namespace ovenbird::inspect {

std::optional<host::PodLink::Path> SecondaryPort::route_to(const IpAddress& destination,
                                                           bool is_chosen) const {
  if (!is_chosen && stays_on_primary(destination)) return std::nullopt;
  const Family family = destination.family();
  std::vector<host::PodLink::Path> routes = transformed(grant.assigned.addresses, [&](const Subnet& own) {
    return host::PodLink::Path{own.network(), destination};
  });
  append(routes, filtered(grant.routes,
                          [&](const auto& route) { return is_chosen || route.destination.length > 0; }));
  const auto& asked = request.default_route;
  const IpAddress* gateway = asked ? first_of(*asked, family) : nullptr;
  if (gateway == nullptr && (is_chosen || (asked && asked->empty())))
    gateway = first_of(grant.gateways, family);
  if (gateway != nullptr) routes.push_back({Subnet::everything(family), *gateway});
  std::erase_if(routes, [&](const auto& route) { return !route.destination.contains(destination); });
  if (routes.empty() || first_of(grant.assigned.addresses, family) == nullptr) return std::nullopt;
  host::PodLink::Path best =
      std::ranges::max(routes, {}, [](const auto& route) { return route.destination.length; });
  if (best.gateway.is_unspecified()) best.gateway = destination;
  return best;
}

std::vector<SecondaryPort> secondary_ports_of(Session& session, const Document& pod) {
  if (pod.annotation(network::kNetworksAnnotation).empty()) return {};
  const auto own = read_view<network::Pod>(pod.object());
  const Document annotated(own.pod_networks.empty() ? json::value() : parse_value(own.pod_networks));
  const std::vector<Subnet> primary_routes =
      transformed(annotated["default"]["routes"].items(),
                  [](const Document& route) { return Subnet::from(route["dest"].text()); });
  std::vector<SecondaryPort> ports;
  for (const Document& each :
       session.list(network::kPodInterfaces, {}, kube::node_selector(own.node.view()))) {
    const auto interface = network::PodInterface::from(each.object());
    if (interface.grant && interface.pod == own.key && interface.pod_uid == own.runtime_uid)
      ports.push_back({interface.port_name(),
                       interface.node.str(),
                       *interface.grant,
                       interface.request,
                       {},
                       {},
                       primary_routes});
  }
  std::ranges::sort(ports, {}, [](const SecondaryPort& port) { return port.request.interface; });
  return ports;
}

SecondaryPort find_neutron_port(Session& session, const std::string& name) {
  const Document answer = session.ask_neutron_operator({{"port", name}});
  const auto grant = network::InterfaceGrant::from(answer["grant"].object());
  return {.name = grant.neutron_port,
          .node = answer["node"].text(),
          .grant = grant,
          .title = answer["name"].text().empty() ? grant.neutron_port : answer["name"].text(),
          .security_groups = answer["securityGroups"].text_map()};
}

}  // namespace ovenbird::inspect
