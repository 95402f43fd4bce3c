#include "network/api/annotations.hpp"

#include <cmath>

#include "base/containers.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "network/api/view_reading.hpp"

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
constexpr const char* kFailures = "ovenbird.io/policy-failures";

constexpr std::array kWrittenByAgent = {kChassis, kEncapIps, kPrimary,     kHostCidrs, kMasquerade,
                                        kGateway, kZone,     kUnreachable, kFailures};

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

// Sets one network's entry in an annotation, and keeps the others. A malformed annotation is replaced.
std::string with_entry(const std::string& annotation, const std::string& network, json::value entry) {
  json::object entries;
  try {
    if (!annotation.empty()) entries = parse_object(annotation);
  } catch (const Error&) {
    entries.clear();
  }
  entries[network] = std::move(entry);
  return json::serialize(entries);
}

// Every agent holds every Node, so the text is kept only in the rare case that with_entry() needs it.
std::string if_shared(std::string_view annotation) {
  bool is_shared = false;
  try {
    JsonParser().parse(annotation, [&](JsonValue entries) {
      entries.fields([&](std::string_view network, JsonValue) { is_shared |= network != kDefaultNetwork; });
    });
  } catch (const Error&) {
    return {};
  }
  return std::string(is_shared ? annotation : "");
}

void read_allocation(std::string_view name, std::string_view value, NodeAllocation& allocation) {
  if (name == kSubnets) {
    const json::object networks = parse_object(value);
    allocation.subnets = read_subnets(find_value(networks, {kDefaultNetwork}));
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

// A malformed one needs no Event, since that node's agent writes it again.
void read_chassis(std::string_view name, std::string_view value, Node& node) {
  if (name == kChassis && is_plain_name(value)) node.chassis = value;
  if (name == kEncapIps) node.encap_ips = read_list_or_nothing<IpAddress>(value);
  if (name == kUnreachable) node.unreachable_networks = read_list_or_nothing<Subnet>(value);
  if (name == kFailures) node.policy_failures = value;
  if (name == kHostCidrs) node.networks = read_list_or_nothing<Subnet>(value);
}

// On a secondary network, a pod may have any number of addresses.
PodAddresses read_pod_network(const json::object& entry, bool is_default) {
  const json::value* several = find_value(entry, {"ip_addresses"});
  std::vector<Subnet> addresses =
      is_default ? read_subnets(several != nullptr ? several : find_value(entry, {"ip_address"}))
                 : transformed(transformed(find_array(entry, {"ip_addresses"}), as_text), Subnet::from);
  if (is_default && addresses.empty()) fail("it has no address");
  const std::string text = find_text(entry, {"mac_address"});
  const auto mac = Mac::parse(text);
  if (!mac || !mac->is_unicast()) fail("{} is not a unicast MAC address", quote(text));
  return {*mac, std::move(addresses)};
}

std::int64_t read_rate(std::string_view name, std::string_view value, std::string& problem) {
  const double bits = parse_quantity(trim(value)).value_or(0);
  // OVN's meters take no more than 32 bits.
  if (bits >= 1e3 && bits <= 1e15) return std::min<std::int64_t>(std::llround(bits / 1e3), UINT32_MAX);
  problem = fmt::format("the annotation {} has {}, which is not a number of bits a second from 1k to 1P",
                        name, quote(value));
  return 0;
}

// Lists go under a plural key, and a list of one also under the singular key that older readers know.
void put_list(json::object& object, const char* plural, const char* singular, json::array values) {
  if (values.size() == 1) object[singular] = values.front();
  object[plural] = std::move(values);
}

json::object pod_networks_entry(const AnnotatedInterface& interface) {
  std::vector<IpAddress> gateways;
  json::array others;
  for (const host::PodLink::Path& route : interface.routes) {
    if (route.destination.length == 0) {
      gateways.push_back(route.gateway);
    } else {
      others.push_back({{"dest", route.destination.str()}, {"nextHop", route.gateway.str()}});
    }
  }
  json::object entry{{"mac_address", interface.assigned.mac.str()},
                     {"routes", std::move(others)},
                     {"role", interface.network == kDefaultNetwork ? "primary" : "secondary"}};
  put_list(entry, "ip_addresses", "ip_address", text_array(interface.assigned.addresses));
  put_list(entry, "gateway_ips", "gateway_ip", text_array(gateways));
  if (interface.tunnel_key != 0) entry["tunnel_id"] = interface.tunnel_key;
  return entry;
}

// Nothing if it has these interfaces already, as it does once Multus has written it.
std::optional<std::string> network_status(const std::string& present,
                                          std::span<const AnnotatedInterface> interfaces) {
  json::array entries;
  try {
    if (const json::value parsed = parse_value(present); parsed.is_array()) entries = parsed.get_array();
  } catch (const Error&) {
    entries.clear();
  }
  bool has_changed = false;
  for (const AnnotatedInterface& each : interfaces) {
    const bool is_default = each.network == kDefaultNetwork;
    json::object wanted{{"name", is_default ? "ovenbird" : each.network}, {"interface", each.interface}};
    if (!each.assigned.addresses.empty())
      wanted["ips"] = text_array(transformed(each.assigned.addresses, &Subnet::address));
    wanted["mac"] = each.assigned.mac.str();
    if (is_default) wanted["default"] = true;
    wanted["dns"] = json::object();
    const auto agrees = [&](const json::value& entry, std::string_view key) {
      json::object own = entry.is_object() ? entry.get_object() : json::object();
      return own[key] == (wanted.contains(key) ? wanted.at(key) : nullptr);
    };
    auto* const found =
        std::ranges::find_if(entries, [&](auto& entry) { return agrees(entry, "interface"); });
    if (found != entries.end() && agrees(*found, "ips") && agrees(*found, "mac")) continue;
    (found != entries.end() ? *found : entries.emplace_back(nullptr)) = std::move(wanted);
    has_changed = true;
  }
  return has_changed ? std::optional(json::serialize(entries)) : std::nullopt;
}

}  // namespace

bool is_plain_name(std::string_view text) {
  return !text.empty() && text.size() <= 253 && is_made_of(text, "-_.");
}

void read_node_annotation(std::string_view name, std::string_view value, Node& node) {
  if (contains(kWrittenByAgent, name)) node.agent_annotations_digest += digest_of(name, value);
  if (name == kSubnets) node.shared_subnets = if_shared(value);
  if (name == kGateway) node.shared_gateways = if_shared(value);
  read_chassis(name, value, node);
  try {
    read_allocation(name, value, node.allocation);
  } catch (const Error& error) {
    node.problem = fmt::format("the annotation {} is malformed: {}", name, error.what());
  }
}

void read_pod_annotation(std::string_view name, std::string_view value, Pod& pod) {
  if (name == "kubernetes.io/config.mirror" && is_plain_name(value)) pod.runtime_uid = value;
  if (name == "kubernetes.io/ingress-bandwidth")
    pod.bandwidth.ingress = read_rate(name, value, pod.bandwidth.problem);
  if (name == "kubernetes.io/egress-bandwidth")
    pod.bandwidth.egress = read_rate(name, value, pod.bandwidth.problem);
  if (name == kNetworkStatus) pod.network_status = value;
  if (name != kPodNetworks) return note_ignored(name, pod.ignored);
  pod.pod_networks = value;
  try {
    for (const auto& [network, entry] : parse_object(value)) {
      try {
        if (!entry.is_null())
          pod.annotated[network] = read_pod_network(as_object(entry), network == kDefaultNetwork);
      } catch (const Error&) {
        if (network == kDefaultNetwork) throw;
      }
    }
  } catch (const Error& error) {
    pod.problem = fmt::format("the annotation {} is malformed: {}", name, error.what());
  }
}

kube::Annotations allocation_annotations(const Node& node, const NodeAllocation& allocation) {
  return {{kSubnets, with_entry(node.shared_subnets, kDefaultNetwork, text_array(allocation.subnets))},
          {kId, std::to_string(allocation.id)},
          {kTransit, write_by_family(allocation.transit_addresses)}};
}

kube::Annotations agent_annotations(const Node& node, const NodeConfig& config, const host::Uplink& uplink,
                                    const std::string& chassis,
                                    const std::vector<Subnet>& unreachable_networks,
                                    const PolicyFailures& failures) {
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
  kube::Annotations wanted = {
      {kChassis, chassis},
      {kEncapIps, json::serialize(text_array(std::array{config.encap_ip}))},
      {kPrimary, write_by_family(addresses)},
      {kHostCidrs, json::serialize(text_array(uplink.host_addresses))},
      {kMasquerade, write_by_family(masquerade)},
      {kGateway, with_entry(node.shared_gateways, config.plan.pod_network.name, std::move(gateway))},
      {kZone, config.name},
      {kUnreachable, json::serialize(text_array(unreachable_networks))}};
  json::object causes;
  for (const auto& [policy, cause] : failures) causes[policy] = cause;
  if (!causes.empty() || !node.policy_failures.empty()) wanted[kFailures] = json::serialize(causes);
  return wanted;
}

PolicyFailures read_policy_failures(const Node& node) {
  PolicyFailures failures;
  try {
    if (node.policy_failures.empty()) return {};
    for (const auto& [object, cause] : parse_object(node.policy_failures.str()))
      failures[object] = as_text(cause);
  } catch (const Error&) {
    return {};  // That node's agent writes it again.
  }
  return failures;
}

std::size_t digest(const kube::Annotations& annotations) {
  std::size_t sum = 0;
  for (const auto& [name, value] : annotations) sum += digest_of(name, value);
  return sum;
}

kube::Annotations pod_annotations(const Pod& pod, std::span<const AnnotatedInterface> interfaces) {
  kube::Annotations missing;
  std::map<std::string, int> repeats;
  for (const AnnotatedInterface& each : interfaces) {
    const int repeat = repeats[each.network]++;
    const std::string key = repeat == 0 ? each.network : fmt::format("{}/{}", each.network, repeat);
    if (const PodAddresses* present = lookup(pod.annotated, key);
        present != nullptr && *present == each.assigned)
      continue;
    std::string& text = missing.try_emplace(kPodNetworks, pod.pod_networks).first->second;
    text = with_entry(text, key, pod_networks_entry(each));
  }
  if (interfaces.size() < 2) return missing;
  if (auto status = network_status(pod.network_status, interfaces))
    missing[kNetworkStatus] = std::move(*status);
  return missing;
}

}  // namespace ovenbird::network
