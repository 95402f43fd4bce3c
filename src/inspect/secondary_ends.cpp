#include "inspect/secondary_ends.hpp"

namespace ovenbird::inspect {
namespace {

std::vector<SecondaryPort> ports_of_end(Session& session, const End& end) {
  return end.kind == &kube::kPods ? secondary_ports_of(session, end.object) : std::vector<SecondaryPort>();
}

void take(End& end, const SecondaryPort& port) {
  end.secondary = port;
  end.addresses = port.addresses();
  if (end.addresses.empty())
    fail("the {} has no address on {} that Ovenbird knows", end.words(), port.request.interface);
}

// The one with the best route to any of the addresses, or null.
const SecondaryPort* by_route(const std::vector<SecondaryPort>& ports,
                              const std::vector<IpAddress>& addresses) {
  const SecondaryPort* best = nullptr;
  int longest = -1;
  for (const SecondaryPort& port : ports) {
    for (const IpAddress& address : addresses) {
      const auto route = port.route_to(address, false);
      if (!route || route->destination.length <= longest) continue;
      longest = route->destination.length;
      best = &port;
    }
  }
  return best;
}

// All of Neutron's networks count as one, since its routers may join them.
void take_beside(Session& session, End& end, const End& other) {
  const network::SecondaryNetwork& wanted = other.secondary.value().grant.network;
  const std::vector<SecondaryPort> ports =
      filtered(ports_of_end(session, end),
               [&](const SecondaryPort& each) { return each.grant.network.key == wanted.key; });
  if (ports.empty()) {
    fail("the {} has no interface on {}", end.words(),
         other.secondary->is_on_neutron() ? "a NeutronNetwork" : "the network " + wanted.name.str());
  }
  const SecondaryPort* routed = by_route(ports, other.addresses);
  take(end, routed != nullptr ? *routed : ports.front());
}

}  // namespace

void choose_interfaces(Session& session, const std::string& network, End& from, End& to) {
  if (!network.empty()) {
    End& pod = from.kind == &kube::kPods ? from : to;
    const std::vector<SecondaryPort> ports = ports_of_end(session, pod);
    const auto found = std::ranges::find_if(ports, [&](const SecondaryPort& each) {
      const kube::Key& definition = each.request.definition;
      return contains(std::array{definition.name, definition.str(), each.request.interface}, network);
    });
    if (found == ports.end()) fail("{} has no interface on the network {}", pod.words(), quote(network));
    take(pod, *found);
  } else if ((to.kind == nullptr || to.kind == &kube::kNodes) && from.kind == &kube::kPods) {
    const std::vector<SecondaryPort> ports = ports_of_end(session, from);
    if (const SecondaryPort* routed = by_route(ports, to.addresses)) take(from, *routed);
  }
  if (from.secondary && !to.secondary && to.kind == &kube::kPods) take_beside(session, to, from);
  if (to.secondary && !from.secondary) take_beside(session, from, to);
}

void start_at_port(Session& session, const End& from, const End& to, bool is_chosen, TraceStart& start) {
  const SecondaryPort& port = from.secondary.value();
  if (port.node.empty()) fail("the {} is not bound to any node", from.words());
  Arrival& arrival = start.arrival;
  start.node = session.get(kube::kNodes, {}, port.node);
  arrival.way = Arrival::Way::pod;
  arrival.port = {port.name, port.grant.assigned.mac, port.is_on_neutron()};
  start.target_port = to.secondary;

  const IpAddress& destination = arrival.packet.destination.address;
  if (const auto route = port.route_to(destination, is_chosen || from.kind == &kNeutronPorts)) {
    arrival.port->next_hop = route->gateway;
  } else if (port.stays_on_primary(destination)) {
    start.drop = {
        "no-route",
        fmt::format(
            "{} is inside the cluster's pod or Service range, so the pod sends the packet on its primary interface.",
            destination)};
  } else if (port.route_to(destination, true)) {
    start.drop = {
        "no-route",
        fmt::format(
            "The pod has no route to {} on {}, so it sends the packet on its primary interface. Give the "
            "subnet a host route and recreate the pod, or ask for default-route in its annotation.",
            destination, port.request.interface)};
  } else {
    start.drop = {"no-route", fmt::format("The {} has no route to {}, and its subnet has no gateway.",
                                          from.words(), destination)};
  }
}

}  // namespace ovenbird::inspect
