#include "cluster/networks/owner_config.hpp"

#include "base/text.hpp"
#include "network/api/network_config.hpp"

namespace ovenbird::cluster {
namespace {

std::string subnet_text(const json::value& subnet) {
  if (!subnet.is_object()) return as_text(subnet);
  const std::string range = find_text(subnet.get_object(), {"cidr"});
  const std::int64_t length = find_integer(subnet.get_object(), {"hostSubnet"});
  return length == 0 ? range : fmt::format("{}/{}", range, length);
}

void add_user_network(const json::object& spec, json::object& config) {
  const std::string topology = lower_case(find_text(spec, {"topology"}));
  const json::value* found = find_value(spec, {topology});
  if (found == nullptr) fail("its topology needs the block {}", topology);
  const json::object& block = as_object(*found);
  if (find_text(block, {"role"}) != "Secondary")
    fail("Ovenbird has no primary user-defined networks; use the role Secondary");
  const std::string transport = find_text(spec, {"transport"});
  if ((!transport.empty() && transport != "Geneve") || spec.contains("noOverlay") || spec.contains("evpn"))
    fail("Ovenbird has no transport but Geneve");

  config["topology"] = topology;
  config["role"] = "secondary";
  for (const char* key : {"mtu", "physicalNetworkName"}) {
    if (const json::value* value = find_value(block, {key})) config[key] = *value;
  }
  for (const char* key : {"subnets", "excludeSubnets"}) {
    if (const json::array& list = find_array(block, {key}); !list.empty())
      config[key] = join(list, ",", subnet_text);
  }
  if ((find_text(block, {"ipam", "mode"}) == "Disabled") == config.contains("subnets"))
    fail("it needs either subnets or the ipam.mode Disabled");
  if (find_text(block, {"ipam", "lifecycle"}) == "Persistent") config["allowPersistentIPs"] = true;
  if (const json::value* id = find_value(block, {"vlan", "access", "id"})) config["vlanID"] = *id;
}

}  // namespace

std::string config_for(const kube::Resource& kind, const network::ApiObject& owner,
                       const kube::Key& definition) {
  const bool is_clusters = &kind == &network::kClusterUserNetworks;
  json::object config{
      {"cniVersion", "1.0.0"},
      {"type", network::kOverlayPlugin},
      {"name",
       fmt::format("{}_{}", is_clusters ? "cluster_udn" : definition.name_space.view(), definition.name)},
      {"netAttachDefName", definition.str()}};
  if (&kind == &network::kNeutronNetworks) {
    config["topology"] = topology_name(network::NetworkTopology::neutron);
  } else if (is_clusters) {
    if (find_value(owner.whole, {"spec", "uplinks"}) != nullptr) fail("Ovenbird has no uplinks");
    add_user_network(owner.part({"spec", "network"}), config);
  } else {
    add_user_network(owner.part({"spec"}), config);
    if (config["topology"] == "localnet")
      fail("only a ClusterUserDefinedNetwork may have the topology Localnet");
  }
  return json::serialize(config);
}

}  // namespace ovenbird::cluster
