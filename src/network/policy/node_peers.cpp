#include "network/policy/node_peers.hpp"

namespace ovenbird::network {
namespace {

void add_management_addresses(const AddressPlan& plan, const Node& node, std::vector<IpAddress>& addresses) {
  for (const Subnet& subnet : node.allocation.subnets) {
    if (plan.is_node_subnet(subnet)) addresses.push_back(subnet.at(kManagementOffset).address);
  }
}

// Addresses of this host that only its own pods can reach.
void add_private_addresses(const LocalNode& node, std::vector<IpAddress>& addresses) {
  append(addresses, node.uplink.local_addresses);
  for (const Family family : node.plan().families())
    addresses.push_back(node.plan().address(Masquerade::host, family));
  if (node.plan().has(Family::v6))
    addresses.push_back(
        link_local(mac_for(node.per_family([&](Family family) { return node.management_address(family); }))));
}

auto selectable_part(const Node& node) {
  return std::tie(node.labels, node.addresses, node.external_addresses, node.allocation);
}

}  // namespace

void add_peer_addresses(const AddressPlan& plan, const Node& node, std::vector<IpAddress>& addresses) {
  append(addresses, node.addresses);
  append(addresses, node.external_addresses);
  add_management_addresses(plan, node, addresses);
}

NodePeers::NodePeers(Model& model) : model_(model), selectable_(model.engine), host_network_(model.engine) {
  model.nodes.observe([this](const kube::Key&, const Node* before, const Node* after) {
    if (before == nullptr || after == nullptr || selectable_part(*before) != selectable_part(*after))
      selectable_.changed();
  });
  model.engine.add(Phase::derive, [&](const kube::Key&, Inputs& in) {
    const AddressPlan& plan = model.config.plan;
    const Namespace* stand_in = model.namespaces.find(in, {.name = model.config.host_network_namespace});
    if (stand_in == nullptr) return void(host_network_.set(std::nullopt));
    HostNetwork now{stand_in->key.name, stand_in->labels};
    in.read_all(selectable_);
    for (const auto& [key, node] : model.nodes.peek()) {
      add_management_addresses(plan, node, now.addresses);
      if (node.allocation.id == 0 || node.allocation.id > plan.last_node_id()) continue;
      for (const Family family : plan.families())
        now.addresses.push_back(plan.join[family].at(node.allocation.id).address);
    }
    host_network_.set(std::move(now));
  });
}

std::vector<IpAddress> NodePeers::addresses(Inputs& in, const kube::Selector& selector) const {
  std::vector<IpAddress> found;
  in.read_all(selectable_);
  for (const auto& [key, node] : model_.nodes.peek()) {
    if (!selector.matches(node.labels)) continue;
    add_peer_addresses(model_.config.plan, node, found);
    if (key == model_.node_key()) add_private_addresses(model_.node(in), found);
  }
  return found;
}

std::span<const IpAddress> NodePeers::host_network(Inputs& in, const PodSelection& selection) const {
  if (selection.only_pods || !selection.pods.requirements.empty()) return {};
  const std::optional<HostNetwork>& hosts = host_network_.get(in);
  if (!hosts || !selects_hosts(selection, hosts->name, hosts->labels)) return {};
  return hosts->addresses;
}

}  // namespace ovenbird::network
