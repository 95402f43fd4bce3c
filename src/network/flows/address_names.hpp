#pragma once

#include "network/flows/flow.hpp"
#include "network/zone.hpp"

namespace ovenbird::network {

// Whose some addresses are just now. It walks the cluster once for all of them, so that no index has to be
// kept.
class AddressNames {
 public:
  AddressNames() = default;
  // `other_pods` are some that the zone does not watch.
  AddressNames(Zone& zone, std::vector<IpAddress> addresses, std::span<const FlowEnd> other_pods);

  // For one of those addresses.
  FlowEnd of(const IpAddress& address) const;
  // The same, but a Service's node ports and external ports are named after it. Anyone can list any address
  // as an external IP, so the address alone does not make a flow that namespace's.
  FlowEnd of(const SocketAddress& address, std::uint8_t protocol) const;

  // The two ends on the secondary network with that id, and its name. Nothing if the node has left it.
  std::optional<Flow> on_network(int id, const IpAddress& source, const IpAddress& destination) const;

 private:
  void name_interfaces(Zone& zone);
  void name(const IpAddress& address, FlowEnd::Kind kind, const kube::Key& key, const Symbol& workload = {});
  void name_node(const AddressPlan& plan, const Node& node);

  std::vector<IpAddress> addresses_;  // Sorted.
  std::vector<FlowEnd> ends_;
  // By the network's id.
  std::map<int, Symbol> networks_;
  std::map<std::pair<int, IpAddress>, FlowEnd> on_networks_;
  std::map<std::pair<Protocol, std::uint16_t>, kube::Key> node_ports_;
  std::map<std::pair<Protocol, SocketAddress>, kube::Key> external_;
};

}  // namespace ovenbird::network
