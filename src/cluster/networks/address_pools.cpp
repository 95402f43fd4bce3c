#include "cluster/networks/address_pools.hpp"

#include "base/text.hpp"

namespace ovenbird::cluster {
namespace {

using network::InterfaceRefusal;
using network::NetworkConfig;
using network::NetworkTopology;
using network::SecondaryNetwork;

// A key has to fit a label: some of the name, a dot, and digits for the name and then for the shape.
constexpr std::size_t kNameLength = 36;
constexpr std::size_t kNameDigits = 20;
constexpr std::size_t kShapeDigits = 6;

// The first address after it.
IpAddress end_of(const Subnet& subnet) {
  return subnet.network().address.plus(1, address_bits(subnet.family()) - subnet.length);
}

bool is_for_pods(const NetworkConfig& config, const Subnet& subnet, const IpAddress& address) {
  const int first = config.network.topology == NetworkTopology::layer3 ? network::kFirstPodOffset : 1;
  const bool is_broadcast = subnet.family() == Family::v4 && address.plus(1) == end_of(subnet);
  return subnet.contains(address) && address >= subnet.at(first).address && !is_broadcast;
}

const Subnet* exclusion_of(const NetworkConfig& config, const IpAddress& address) {
  const auto found =
      std::ranges::find_if(config.excluded, [&](const Subnet& hole) { return hole.contains(address); });
  return found != config.excluded.end() ? &*found : nullptr;
}

// From 1 to `most`, or 0 if all are taken.
int next_number(const std::map<int, int>& taken, int last, int most) {
  for (int step = 0; step < most; ++step) {
    if (const int number = (last + step) % most + 1; !taken.contains(number)) return number;
  }
  return 0;
}

}  // namespace

Symbol network_key(const SecondaryNetwork& network, const Symbol& scope) {
  const std::string shape =
      fmt::format("{} {} {} {}", topology_name(network.topology), join(network.subnets, ","), network.vlan,
                  network.physical_network.view());
  return fmt::format("{}.{}{}", network.name.view().substr(0, kNameLength),
                     sha256_hex(scope.str() + "/" + network.name.str()).substr(0, kNameDigits),
                     sha256_hex(shape).substr(0, kShapeDigits));
}

Symbol segment_of(const SecondaryNetwork& network) {
  if (network.topology != NetworkTopology::localnet) return network.key;
  return fmt::format("{}:{}", network.physical_network.view(), network.vlan);
}

bool AddressPools::Segment::is_free(const IpAddress& address, const Symbol& claim) const {
  for (auto at = addresses.lower_bound({address, {}}); at != addresses.end() && at->first.first == address;
       ++at) {
    if (claim.empty() || at->first.second != claim) return false;
  }
  return true;
}

void AddressPools::count(const Holding& holding, int change) {
  const network::InterfaceGrant& grant = holding.grant;
  const Symbol name = segment_of(grant.network);
  Segment& segment = segments_[name];
  for (const Subnet& address : grant.assigned.addresses) {
    add_count(segment.addresses, {address.address, holding.claim}, change);
    if (grant.network.topology != NetworkTopology::layer3) continue;
    add_count(segment.node_subnets, address.network(), change);
    add_count(segment.subnets_by_node, {holding.node, address.network()}, change);
  }
  if (!holding.node.empty()) {
    add_count(segment.macs, grant.assigned.mac, change);
    add_count(segment.tunnel_keys, grant.tunnel_key, change);
    add_count(networks_, {grant.network.key.str(), grant.network.id}, change);
    add_count(ids_, grant.network.id, change);
  }
  segment.holdings += change;
  if (segment.holdings == 0) segments_.erase(name);
}

const AddressPools::Segment& AddressPools::segment_for(const SecondaryNetwork& network) const {
  static const Segment unused;
  const Segment* found = lookup(segments_, segment_of(network));
  return found != nullptr ? *found : unused;
}

int AddressPools::id_for(const SecondaryNetwork& network) const {
  const std::string key = network.key.str();
  const std::string stem = key.substr(0, key.size() - kShapeDigits);
  if (const auto own = networks_.lower_bound({key, 0}); own != networks_.end() && own->first.first == key)
    return own->first.second;
  if (const auto other = networks_.lower_bound({stem, 0});
      other != networks_.end() && other->first.first.starts_with(stem)) {
    throw InterfaceRefusal(
        "NetworkChanged",
        "other pods are on the network {} with another topology, subnet, VLAN or physical network",
        network.name.view());
  }
  const int id = next_number(ids_, last_id_, network::kLastNetworkId);
  if (id == 0) throw InterfaceRefusal("NoAddressLeft", "the cluster has {} networks in use", ids_.size());
  return id;
}

Subnet AddressPools::check_fixed(const NetworkConfig& config, const Subnet& address,
                                 const Symbol& claim) const {
  Subnet checked = address;
  if (config.network.subnets.empty()) {
    if (address.length == 0)
      throw InterfaceRefusal("InvalidAddress",
                             "{0} needs a length, as in {0}/{1}, since the network has no subnets",
                             address.address, by_family(address.family(), 24, 64));
  } else {
    const network::ClusterSubnet* subnet = first_of(config.network.subnets, address.family());
    if (subnet == nullptr || !is_for_pods(config, subnet->range, address.address) ||
        exclusion_of(config, address.address) != nullptr)
      throw InterfaceRefusal("InvalidAddress", "{} is not an address for pods in {}", address.address,
                             join(config.network.subnets, " or "));
    checked.length = subnet->range.length;
  }
  if (!segment_for(config.network).is_free(address.address, claim))
    throw InterfaceRefusal("AddressInUse", "another pod or an IPAMClaim has the address {}", address.address);
  return checked;
}

Subnet AddressPools::node_subnet(const Segment& segment, const NetworkConfig& config,
                                 const network::ClusterSubnet& range, const Symbol& node) {
  const auto own = segment.subnets_by_node.lower_bound({node, Subnet::everything(range.family())});
  if (own != segment.subnets_by_node.end() && own->first.first == node &&
      own->first.second.family() == range.family())
    return own->first.second;
  const std::optional<Subnet>& last = segment.last_node_subnet[range.family()];
  Subnet subnet{last ? end_of(*last) : range.range.address, static_cast<std::uint8_t>(range.node_length)};
  for (std::size_t tries = 0; tries <= segment.node_subnets.size() + config.excluded.size(); ++tries) {
    if (!range.range.contains(subnet)) subnet.address = range.range.address;
    const Subnet* hole = exclusion_of(config, subnet.address);
    const bool is_excluded = hole != nullptr && hole->contains(subnet);
    if (!is_excluded && !segment.node_subnets.contains(subnet)) return subnet;
    subnet.address = end_of(is_excluded ? *hole : subnet);
  }
  throw InterfaceRefusal("NoAddressLeft", "other nodes have every /{} of {}", range.node_length, range.range);
}

Subnet AddressPools::free_address(const Segment& segment, const NetworkConfig& config, const Subnet& subnet) {
  const IpAddress* last = lookup(segment.last_address, subnet);
  IpAddress address = last != nullptr ? last->plus(1) : subnet.address;
  // Each step passes one that is taken, a range that is excluded, or one at either end that is not for pods.
  for (std::size_t steps = segment.addresses.size() + config.excluded.size() + 8; steps > 0; --steps) {
    if (!subnet.contains(address)) address = subnet.address;
    const Subnet* hole = exclusion_of(config, address);
    if (hole == nullptr && is_for_pods(config, subnet, address) && segment.is_free(address, {}))
      return {address, subnet.length};
    address = hole != nullptr ? end_of(*hole) : address.plus(1);
  }
  throw InterfaceRefusal("NoAddressLeft", "every address of {} is taken", subnet);
}

Mac AddressPools::choose_mac(const Segment& segment, const network::PodInterface& interface,
                             const Holding& holding) {
  const std::vector<Subnet>& addresses = holding.grant.assigned.addresses;
  const auto is_free = [&](const Mac& mac) {
    return !segment.macs.contains(mac) &&
           (holding.grant.gateways.empty() || mac != Mac::for_address(holding.grant.gateways.front()));
  };
  if (const std::optional<Mac>& fixed = interface.request.mac) {
    if (!is_free(*fixed))
      throw InterfaceRefusal("AddressInUse", "another port has the MAC address {}", *fixed);
    return *fixed;
  }
  if (!addresses.empty() && is_free(network::mac_for(addresses))) return network::mac_for(addresses);
  for (int salt = 0;; ++salt) {
    Mac mac{{0x02}};
    std::copy_n(sha256(fmt::format("{} {}", interface.key.name, salt)).begin(), 5, mac.bytes.begin() + 1);
    if (is_free(mac)) return mac;
  }
}

Holding AddressPools::choose(const NetworkConfig& config, const network::PodInterface& interface,
                             const std::vector<Subnet>& fixed) {
  const bool is_layer3 = config.network.topology == NetworkTopology::layer3;
  if (is_layer3 && !fixed.empty())
    throw InterfaceRefusal("InvalidAddress",
                           "a pod cannot choose its ips in layer3, where they depend on its node");
  const std::string& claim = interface.request.claim;
  Holding holding{{.network = config.network, .mtu = config.mtu},
                  interface.node,
                  claim.empty() ? "" : kube::Key{interface.pod.name_space, claim}.str()};
  network::InterfaceGrant& grant = holding.grant;
  grant.network.id = id_for(config.network);
  const Segment& segment = segment_for(config.network);

  std::vector<Subnet>& addresses = grant.assigned.addresses;
  for (const Subnet& address : fixed) addresses.push_back(check_fixed(config, address, holding.claim));
  for (const network::ClusterSubnet& range : config.network.subnets) {
    if (first_of(fixed, range.family()) != nullptr) continue;
    const Subnet subnet = is_layer3 ? node_subnet(segment, config, range, interface.node) : range.range;
    addresses.push_back(free_address(segment, config, subnet));
    if (!is_layer3) continue;
    grant.gateways.push_back(subnet.at(network::kRouterOffset).address);
    if (subnet != range.range) grant.routes.push_back({range.range, grant.gateways.back()});
  }
  sort_unique(addresses);
  grant.assigned.mac = choose_mac(segment, interface, holding);
  if (config.network.topology == NetworkTopology::layer2) {
    grant.tunnel_key = next_number(segment.tunnel_keys, segment.last_tunnel_key, network::kLargestTunnelKey);
    if (grant.tunnel_key == 0)
      throw InterfaceRefusal("NoAddressLeft", "the network has all the {} ports that it can",
                             network::kLargestTunnelKey);
  }

  if (!ids_.contains(grant.network.id)) last_id_ = grant.network.id;
  Segment& cursors = segments_[segment_of(config.network)];
  cursors.last_tunnel_key = grant.tunnel_key;
  for (const Subnet& address : addresses) {
    if (first_of(fixed, address.family()) == nullptr)
      cursors.last_address[address.network()] = address.address;
    if (is_layer3 && !cursors.node_subnets.contains(address.network()))
      cursors.last_node_subnet[address.family()] = address.network();
  }
  return holding;
}

}  // namespace ovenbird::cluster
