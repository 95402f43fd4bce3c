#include "network/annotations.hpp"

#include <algorithm>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace ovenbird::network {
namespace {

constexpr const char* kSubnets = "k8s.ovn.org/node-subnets";
constexpr const char* kId = "k8s.ovn.org/node-id";
constexpr const char* kTransit = "k8s.ovn.org/node-transit-switch-port-ifaddr";
constexpr const char* kChassis = "k8s.ovn.org/node-chassis-id";
constexpr const char* kEncapIps = "k8s.ovn.org/node-encap-ips";
constexpr const char* kPrimary = "k8s.ovn.org/node-primary-ifaddr";
constexpr const char* kHostCidrs = "k8s.ovn.org/host-cidrs";
constexpr const char* kMasquerade = "k8s.ovn.org/node-masquerade-subnet";
constexpr const char* kGateway = "k8s.ovn.org/l3-gateway-config";
constexpr const char* kZone = "k8s.ovn.org/zone-name";
constexpr const char* kUnreachable = "ovenbird.io/unreachable-networks";

constexpr std::array kWrittenByAgent = {kChassis,    kEncapIps, kPrimary, kHostCidrs,
                                        kMasquerade, kGateway,  kZone,    kUnreachable};

const char* family_key(Family family) { return by_family(family, "ipv4", "ipv6"); }

std::size_t digest_of(std::string_view name, std::string_view value) {
  const std::hash<std::string_view> hash;
  return (hash(name) | 1) * hash(value);
}

// One subnet or a list of them, with no family twice.
std::vector<Subnet> read_subnets(const json::value* value) {
  std::vector<Subnet> subnets;
  if (value == nullptr) return subnets;
  const json::array list = value->is_array() ? value->get_array() : json::array(1, *value);
  for (const json::value& item : list) {
    const Subnet subnet = Subnet::from(as_text(item));
    if (first_of(subnets, subnet.family()) != nullptr)
      fail("it has two {} entries", family_name(subnet.family()));
    subnets.push_back(subnet);
  }
  return subnets;
}

std::vector<Subnet> read_by_family(std::string_view text) {
  const json::object object = parse_object(text);
  std::vector<Subnet> subnets;
  for (const Family family : kFamilies) {
    const std::string entry = find_text(object, {family_key(family)});
    if (entry.empty()) continue;
    subnets.push_back(Subnet::from(entry));
    if (subnets.back().family() != family)
      fail("{} is not an {} address", subnets.back(), family_name(family));
  }
  return subnets;
}

std::string write_by_family(const std::vector<Subnet>& subnets) {
  json::object object;
  for (const Subnet& subnet : subnets) object[family_key(subnet.family())] = subnet.str();
  return json::serialize(object);
}

std::string for_default_network(json::value value) {
  return json::serialize(json::object{{"default", std::move(value)}});
}

void read_allocation(std::string_view name, std::string_view value, Allocation& allocation) {
  if (name == kSubnets) {
    const json::object networks = parse_object(value);
    allocation.subnets = read_subnets(find_value(networks, {"default"}));
  } else if (name == kTransit) {
    allocation.transit_addresses = read_by_family(value);
  } else if (name == kId) {
    const auto id = parse_integer(trim(value), kFirstNodeId, 32767);
    if (!id) fail("{} is not a number from {} to 32767", quote(value), kFirstNodeId);
    allocation.id = static_cast<int>(*id);
  }
}

template <class T>
std::vector<T> read_list_or_nothing(std::string_view text) {
  try {
    std::vector<T> items;
    JsonParser().parse(text, [&](JsonValue list) {
      list.elements([&](JsonValue item) { items.push_back(T::from(item.text())); });
    });
    return items;
  } catch (const Error&) {
    return {};
  }
}

// These need no complaint when they are malformed: the node's agent writes them again.
void read_chassis(std::string_view name, std::string_view value, Node& node) {
  if (name == kChassis && is_plain_name(value)) node.chassis = value;
  if (name == kEncapIps) node.encap_ips = read_list_or_nothing<IpAddress>(value);
  if (name == kUnreachable) node.unreachable_networks = read_list_or_nothing<Subnet>(value);
  if (name == kHostCidrs) node.networks = read_list_or_nothing<Subnet>(value);
}

std::optional<PodAddresses> read_pod_networks(std::string_view value) {
  const json::object networks = parse_object(value);
  if (find_value(networks, {"default"}) == nullptr) return std::nullopt;
  const json::value* several = find_value(networks, {"default", "ip_addresses"});
  std::vector<Subnet> addresses =
      read_subnets(several != nullptr ? several : find_value(networks, {"default", "ip_address"}));
  if (addresses.empty()) fail("it has no address");
  const std::string text = find_text(networks, {"default", "mac_address"});
  const auto mac = Mac::parse(text);
  if (!mac || !mac->is_unicast()) fail("{} is not a unicast MAC address", quote(text));
  return PodAddresses{*mac, std::move(addresses)};
}

// Lists go under a plural key, and a list of one also under the singular key that older readers know.
void put_list(json::object& object, const char* plural, const char* singular, json::array values) {
  if (values.size() == 1) object[singular] = values.front();
  object[plural] = std::move(values);
}

}  // namespace

bool is_plain_name(std::string_view text) {
  return !text.empty() && text.size() <= 253 && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
  });
}

void read_node_annotation(std::string_view name, std::string_view value, Node& node) {
  if (contains(kWrittenByAgent, name)) node.agent_annotations_digest += digest_of(name, value);
  read_chassis(name, value, node);
  try {
    read_allocation(name, value, node.allocation);
  } catch (const Error& error) {
    node.problem = fmt::format("the annotation {} is malformed: {}", name, error.what());
  }
}

void read_pod_annotation(std::string_view name, std::string_view value, Pod& pod) {
  if (name == "kubernetes.io/config.mirror" && is_plain_name(value)) pod.runtime_uid = value;
  if (name != kPodNetworks) return;
  try {
    pod.annotated = read_pod_networks(value);
  } catch (const Error& error) {
    pod.problem = fmt::format("the annotation {} is malformed: {}", name, error.what());
  }
}

kube::Annotations allocation_annotations(const Allocation& allocation) {
  return {{kSubnets, for_default_network(text_array(allocation.subnets))},
          {kId, std::to_string(allocation.id)},
          {kTransit, write_by_family(allocation.transit_addresses)}};
}

kube::Annotations agent_annotations(const NodeConfig& config, const host::Uplink& uplink,
                                    const std::string& chassis,
                                    const std::vector<Subnet>& unreachable_networks) {
  std::vector<Subnet> addresses;
  std::vector<Subnet> masquerade;
  std::vector<IpAddress> next_hops;
  for (const Family family : config.plan.families()) {
    addresses.push_back(*uplink.address[family]);
    masquerade.push_back(config.plan.masquerade[family]);
    if (uplink.next_hop[family]) next_hops.push_back(*uplink.next_hop[family]);
  }
  json::object gateway{{"mode", mode_name(config.gateway_mode)},
                       {"bridge-id", uplink.bridge},
                       {"interface-id", uplink.bridge + "_" + config.name},
                       {"mac-address", uplink.mac.str()},
                       {"node-port-enable", "true"},
                       {"vlan-id", "0"}};
  put_list(gateway, "ip-addresses", "ip-address", text_array(addresses));
  put_list(gateway, "next-hops", "next-hop", text_array(next_hops));
  return {{kChassis, chassis},
          {kEncapIps, json::serialize(text_array(std::array{config.encap_ip}))},
          {kPrimary, write_by_family(addresses)},
          {kHostCidrs, json::serialize(text_array(uplink.host_addresses))},
          {kMasquerade, write_by_family(masquerade)},
          {kGateway, for_default_network(std::move(gateway))},
          {kZone, config.name},
          {kUnreachable, json::serialize(text_array(unreachable_networks))}};
}

std::size_t digest(const kube::Annotations& annotations) {
  std::size_t sum = 0;
  for (const auto& [name, value] : annotations) sum += digest_of(name, value);
  return sum;
}

kube::Annotations pod_annotations(const PodAddresses& pod, const std::vector<host::PodLink::Path>& routes) {
  std::vector<IpAddress> gateways;
  json::array others;
  for (const host::PodLink::Path& route : routes) {
    if (route.destination.length == 0) {
      gateways.push_back(route.gateway);
    } else {
      others.push_back({{"dest", route.destination.str()}, {"nextHop", route.gateway.str()}});
    }
  }
  json::object network{{"mac_address", pod.mac.str()}, {"routes", std::move(others)}, {"role", "primary"}};
  put_list(network, "ip_addresses", "ip_address", text_array(pod.addresses));
  put_list(network, "gateway_ips", "gateway_ip", text_array(gateways));
  return {{kPodNetworks, for_default_network(std::move(network))}};
}

}  // namespace ovenbird::network
