#include "network/api/pod_interface.hpp"

#include "base/text.hpp"
#include "network/api/annotations.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

constexpr std::array<std::string_view, 4> kTopologyNames = {"layer3", "layer2", "localnet", "neutron"};
constexpr std::size_t kSuffixLength = 20;

template <class T>
std::vector<T> list_at(const json::object& object, std::string_view key) {
  return transformed(find_array(object, {key}),
                     [](const json::value& item) { return T::from(as_text(item)); });
}

int number_within(const json::object& object, std::string_view key, int most) {
  const std::int64_t number = find_integer(object, {key});
  if (number < 0 || number > most) fail("its {} is not from 0 to {}", key, most);
  return static_cast<int>(number);
}

SecondaryNetwork read_network(const json::object& object) {
  SecondaryNetwork network{.key = find_text(object, {"key"}),
                           .name = find_text(object, {"name"}),
                           .topology = parse_topology(find_text(object, {"topology"})),
                           .physical_network = find_text(object, {"physicalNetwork"}),
                           .vlan = number_within(object, "vlan", 4094),
                           .id = number_within(object, "id", kLastNetworkId)};
  if (!is_plain_name(network.key.view()) || network.key.view() == kDefaultNetwork)
    fail("{} is not a network's key", quote(network.key.view()));
  network.subnets = network.topology == NetworkTopology::layer3
                        ? list_at<ClusterSubnet>(object, "subnets")
                        : transformed(list_at<Subnet>(object, "subnets"),
                                      [](const Subnet& range) { return ClusterSubnet{range}; });
  return network;
}

}  // namespace

InterfaceGrant InterfaceGrant::from(const json::object& status) {
  const auto mac = Mac::parse(find_text(status, {"mac"}));
  if (!mac || !status.contains("network")) fail("its status has no MAC address or no network");
  InterfaceGrant grant{.network = read_network(as_object(status.at("network"))),
                       .assigned = {*mac, list_at<Subnet>(status, "ips")},
                       .mtu = number_within(status, "mtu", 65535),
                       .tunnel_key = number_within(status, "tunnelKey", kLargestTunnelKey),
                       .gateways = list_at<IpAddress>(status, "gateways"),
                       .neutron_port = find_text(status, {"neutronPort"})};
  if (grant.network.topology == NetworkTopology::layer3 && grant.assigned.addresses.empty())
    fail("its status has no address");
  for (const json::value& route : find_array(status, {"routes"})) {
    grant.routes.push_back({Subnet::from(find_text(as_object(route), {"destination"})),
                            IpAddress::from(find_text(as_object(route), {"gateway"}))});
  }
  return grant;
}

std::string_view topology_name(NetworkTopology topology) {
  return kTopologyNames.at(static_cast<std::size_t>(topology));
}

NetworkTopology parse_topology(std::string_view name) {
  const auto* found = std::ranges::find(kTopologyNames, name);
  if (found == kTopologyNames.end())
    fail("the topology {} is none of layer2, layer3 and localnet", quote(name));
  return static_cast<NetworkTopology>(found - kTopologyNames.begin());
}

json::object InterfaceGrant::to_json() const {
  json::object shape{{"key", network.key.view()},
                     {"name", network.name.view()},
                     {"topology", topology_name(network.topology)},
                     {"subnets", text_array(network.subnets)}};
  json::object status{{"mac", assigned.mac.str()},
                      {"ips", text_array(assigned.addresses)},
                      {"reason", nullptr},
                      {"message", nullptr}};
  if (!network.physical_network.empty()) shape["physicalNetwork"] = network.physical_network.view();
  if (network.vlan != 0) shape["vlan"] = network.vlan;
  if (network.id != 0) shape["id"] = network.id;
  status["network"] = std::move(shape);
  if (mtu != 0) status["mtu"] = mtu;
  if (tunnel_key != 0) status["tunnelKey"] = tunnel_key;
  if (!gateways.empty()) status["gateways"] = text_array(gateways);
  if (!neutron_port.empty()) status["neutronPort"] = neutron_port;
  json::array paths;
  for (const host::PodLink::Path& route : routes)
    paths.push_back({{"destination", route.destination.str()}, {"gateway", route.gateway.str()}});
  if (!paths.empty()) status["routes"] = std::move(paths);
  return status;
}

PodInterface PodInterface::wanted(const std::string& node, const Pod& pod, const InterfaceRequest& request) {
  const std::string suffix = sha256_hex(fmt::format("{}\n{}\n{}\n{}", node, pod.key.str(), pod.runtime_uid,
                                                    json::serialize(request.to_json())));
  return {.key = {.name = fmt::format("{}-{}", pod.key.name_space.view(), suffix.substr(0, kSuffixLength))},
          .node = node,
          .pod = pod.key,
          .pod_uid = pod.runtime_uid,
          .request = request};
}

json::object PodInterface::to_json() const {
  json::object object;
  object["metadata"] =
      json::object{{"labels", json::object{{kube::kNodeLabel, kube::node_label(node.view())}}}};
  object["spec"] = {{"node", node.view()},
                    {"pod", {{"namespace", pod.name_space.view()}, {"name", pod.name}, {"uid", pod_uid}}},
                    {"request", request.to_json()}};
  return object;
}

PodInterface PodInterface::from(const json::object& object) {
  const auto metadata = [&](std::string_view key) { return find_text(object, {"metadata", key}); };
  const auto of_pod = [&](std::string_view key) { return find_text(object, {"spec", "pod", key}); };
  const json::value* request = find_value(object, {"spec", "request"});
  if (request == nullptr) fail("it has no request");
  PodInterface view{.key = {.name = metadata("name")},
                    .uid = metadata("uid"),
                    .resource_version = metadata("resourceVersion"),
                    .is_ending = !metadata("deletionTimestamp").empty(),
                    .network_label = find_text(object, {"metadata", "labels", kNetworkLabel}),
                    .leader = find_text(object, {"metadata", "annotations", kLeaderAnnotation}),
                    .node = find_text(object, {"spec", "node"}),
                    .pod = parse_definition_key(of_pod("namespace") + "/" + of_pod("name"), {}),
                    .pod_uid = of_pod("uid"),
                    .request = InterfaceRequest::read(as_object(*request), {}),
                    .is_foreign = find_value(object, {"status", "otherPlugin"}) != nullptr,
                    .reason = find_text(object, {"status", "reason"}),
                    .message = find_text(object, {"status", "message"})};
  if (find_value(object, {"status", "network"}) != nullptr)
    view.grant = InterfaceGrant::from(object.at("status").as_object());
  return view;
}

PodInterface PodInterface::read(JsonValue object, kube::Head& head) { return from(read_whole(object, head)); }

std::string PodInterface::port_name() const {
  if (grant && !grant->neutron_port.empty()) return grant->neutron_port;
  return fmt::format("{}_{}_{}", pod.name_space.view(), pod.name, key.name.substr(key.name.rfind('-') + 1));
}

}  // namespace ovenbird::network
