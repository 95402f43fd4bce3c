#include "network/flows/address_names.hpp"

#include "network/services/services.hpp"

namespace ovenbird::network {

AddressNames::AddressNames(Zone& zone, std::vector<IpAddress> addresses, std::span<const FlowEnd> other_pods)
    : addresses_(std::move(addresses)) {
  using enum FlowEnd::Kind;
  sort_unique(addresses_);
  ends_ = transformed(addresses_, [](const IpAddress& each) { return FlowEnd{.address = each}; });
  for (const auto& [key, each] : zone.feature<Services>().all()) {
    for (const IpAddress& own : each.cluster_ips) name(own, service, key);
    for (const ServicePort& port : each.ports) {
      if (port.node_port != 0) node_ports_[{port.protocol, port.node_port}] = key;
      for (const IpAddress& own : each.external_ips) external_[{port.protocol, {own, port.port}}] = key;
      for (const IpAddress& own : each.load_balancer_ips) external_[{port.protocol, {own, port.port}}] = key;
    }
  }
  const AddressPlan& plan = zone.config.plan;
  for (const auto& [key, each] : zone.nodes.peek()) name_node(plan, each);
  for (const Family family : plan.families()) {
    for (const Masquerade role : {Masquerade::router, Masquerade::host, Masquerade::local_traffic})
      name(plan.address(role, family), node, zone.node_key());
  }
  for (const FlowEnd& each : other_pods)
    name(each.address, pod, {each.name_space, each.name.str()}, each.workload);
  for (const auto& [key, each] : zone.remote_pods.peek()) {
    for (const IpAddress& own : each.is_only_annotated ? std::span<const IpAddress>() : each.addresses())
      name(own, pod, key, each.workload);
  }
  for (const auto& [attachment, allocation] : zone.allocations.peek()) {
    const Pod* own = zone.pods.peek(attachment.pod);
    for (const Subnet& each : allocation.assigned.addresses)
      name(each.address, pod, attachment.pod, own != nullptr ? own->workload : Symbol());
  }
  name_interfaces(zone);
}

void AddressNames::name_interfaces(Zone& zone) {
  for (const auto& [key, each] : zone.interfaces.on_networks.peek()) {
    if (!each.grant) continue;
    const SecondaryNetwork& network = each.grant->network;
    networks_.emplace(network.id, network.name);
    for (const Subnet& own : each.grant->assigned.addresses) {
      if (!std::ranges::binary_search(addresses_, own.address)) continue;
      const Pod* local = zone.pods.peek(each.pod);
      const PeerPod* remote = zone.remote_pods.peek(each.pod);
      const Symbol workload = local != nullptr    ? local->workload
                              : remote != nullptr ? remote->workload
                                                  : Symbol();
      on_networks_[{network.id, own.address}] = {each.pod.name_space, each.pod.name, workload,
                                                 FlowEnd::Kind::pod, own.address};
    }
  }
}

std::optional<Flow> AddressNames::on_network(int id, const IpAddress& source,
                                             const IpAddress& destination) const {
  const Symbol* network = lookup(networks_, id);
  if (network == nullptr) return std::nullopt;
  const auto end_at = [&](const IpAddress& address) {
    const FlowEnd* found = lookup(on_networks_, std::pair(id, address));
    return found != nullptr ? *found : FlowEnd{.address = address};
  };
  return Flow{.source = end_at(source), .destination = end_at(destination), .network = *network};
}

void AddressNames::name_node(const AddressPlan& plan, const Node& node) {
  const auto add = [&](const IpAddress& address) { name(address, FlowEnd::Kind::node, node.key); };
  std::ranges::for_each(node.addresses, add);
  for (const Subnet& subnet : node.allocation.subnets) {
    add(subnet.at(kManagementOffset).address);
    add(plan.join[subnet.family()].at(node.allocation.id).address);
  }
}

void AddressNames::name(const IpAddress& address, FlowEnd::Kind kind, const kube::Key& key,
                        const Symbol& workload) {
  const auto at = std::ranges::lower_bound(addresses_, address);
  if (at != addresses_.end() && *at == address)
    ends_[at - addresses_.begin()] = {key.name_space, key.name, workload, kind, address};
}

FlowEnd AddressNames::of(const IpAddress& address) const {
  return ends_.at(std::ranges::lower_bound(addresses_, address) - addresses_.begin());
}

FlowEnd AddressNames::of(const SocketAddress& address, std::uint8_t protocol) const {
  FlowEnd end = of(address.address);
  const bool is_node = end.kind == FlowEnd::Kind::node;
  const auto* service = is_node ? lookup(node_ports_, std::pair(Protocol{protocol}, address.port)) : nullptr;
  if (service == nullptr && (is_node || end.kind == FlowEnd::Kind::address))
    service = lookup(external_, std::pair(Protocol{protocol}, address));
  if (service == nullptr) return end;
  return {service->name_space, service->name, {}, FlowEnd::Kind::service, address.address};
}

}  // namespace ovenbird::network
