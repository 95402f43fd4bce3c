#include "network/api/network_config.hpp"

#include "base/text.hpp"
#include "network/api/annotations.hpp"
#include "network/model/ranges.hpp"

namespace ovenbird::network {
namespace {

constexpr std::size_t kMaxExcluded = 256;
constexpr int kSmallestMtu = 576;
constexpr int kSmallestIpv6Mtu = 1280;

// The plugin's own part, with the name of a list that it is in.
std::optional<json::object> overlay_part(json::object whole) {
  const auto is_ours = [](const json::value& plugin) {
    return find_text(as_object(plugin), {"type"}) == kOverlayPlugin;
  };
  const json::array& plugins = find_array(whole, {"plugins"});
  if (plugins.empty()) return is_ours(whole) ? std::optional(std::move(whole)) : std::nullopt;
  if (std::ranges::none_of(plugins, is_ours)) return std::nullopt;
  if (plugins.size() > 1) fail("{} cannot be chained with other plugins", kOverlayPlugin);
  json::object own = plugins.front().as_object();
  own["name"] = find_text(whole, {"name"});
  return own;
}

class ConfigReader {
 public:
  explicit ConfigReader(const json::object& object) : object_(object) {}

  NetworkConfig read(const kube::Key& definition) && {
    SecondaryNetwork& network = config_.network;
    const std::string name = text("name");
    if (name.empty() || !is_made_of(name, "-_.") || !is_made_of(name.substr(0, 1), ""))
      fail("its name {} is missing, or has more than letters, digits and \"-_.\"", quote(name));
    network.name = name;
    if (text("netAttachDefName") != definition.str())
      fail("its netAttachDefName has to be {}", definition.str());
    if (const std::string role = lower_case(text("role")); !role.empty() && role != "secondary")
      fail("its role is {}, and Ovenbird has only secondary networks", quote(role));
    if (const json::value* ipam = find_value(object_, {"ipam"}); ipam != nullptr && *ipam != json::object())
      fail("it has ipam; give subnets instead");
    network.topology = parse_topology(text("topology"));
    read_subnets();
    const bool has_ipv6 = first_of(network.subnets, Family::v6) != nullptr;
    config_.mtu = std::min(number("mtu", has_ipv6 ? kSmallestIpv6Mtu : kSmallestMtu, 65536), 65535);
    read_physical_network();
    const json::value* persists = find_value(object_, {"allowPersistentIPs"});
    if (persists != nullptr && !persists->is_bool()) fail("its allowPersistentIPs is neither true nor false");
    config_.allows_claims = persists != nullptr && persists->get_bool();
    if (config_.allows_claims && (is_layer3() || network.subnets.empty()))
      fail("allowPersistentIPs needs subnets, and the topology layer2 or localnet");
    return std::move(config_);
  }

 private:
  bool is_layer3() const { return config_.network.topology == NetworkTopology::layer3; }

  std::string text(std::string_view key) const {
    const json::value* value = find_value(object_, {key});
    if (value != nullptr && !value->is_string()) fail("its {} is not a string", key);
    return find_text(object_, {key});
  }

  // 0 where it is not set.
  int number(std::string_view key, int least, int most) const {
    const json::value* value = find_value(object_, {key});
    if (value == nullptr || *value == 0) return 0;
    if (!value->is_int64() || value->get_int64() < least || value->get_int64() > most)
      fail("its {} is not a number from {} to {}", key, least, most);
    return static_cast<int>(value->get_int64());
  }

  void read_subnets() {
    std::vector<ClusterSubnet>& subnets = config_.network.subnets;
    const std::string listed = text("subnets");
    for (const std::string_view item : split(listed, ',')) {
      ClusterSubnet subnet = is_layer3() ? ClusterSubnet::from(item) : ClusterSubnet{Subnet::from(item)};
      subnet.range = subnet.range.network();
      if (first_of(subnets, subnet.family()) != nullptr)
        fail("it has two {} subnets", family_name(subnet.family()));
      if (subnet.range.size() < 4) fail("the subnet {} has fewer than four addresses", subnet.range);
      if (subnet.range.address.is_multicast() || subnet.range.address.is_loopback() ||
          subnet.range.address.is_unspecified())
        fail("the subnet {} is not for interfaces", subnet.range);
      subnets.push_back(subnet);
    }
    std::ranges::sort(subnets, {}, &ClusterSubnet::range);
    if (is_layer3() && subnets.empty()) fail("the topology layer3 needs subnets");

    const std::string excluded = text("excludeSubnets");
    for (const std::string_view item : split(excluded, ',')) {
      const Subnet hole = Subnet::from(item);
      const ClusterSubnet* around = first_of(subnets, hole.family());
      if (around == nullptr || !around->range.contains(hole))
        fail("{} of excludeSubnets is in none of its subnets", hole);
      config_.excluded.push_back(hole);
    }
    if (config_.excluded.size() > kMaxExcluded) fail("it has more than {} excludeSubnets", kMaxExcluded);
    config_.excluded = merged(std::move(config_.excluded));
  }

  void read_physical_network() {
    SecondaryNetwork& network = config_.network;
    if (network.topology != NetworkTopology::localnet) return;
    const std::string name = text("physicalNetworkName");
    network.physical_network = name.empty() ? network.name : name;
    if (name.size() > 253 || name.find_first_of(",:") != std::string::npos)
      fail("its physicalNetworkName is longer than 253 characters, or has a comma or a colon");
    network.vlan = number("vlanID", 1, 4094);
  }

  const json::object& object_;
  NetworkConfig config_;
};

}  // namespace

std::optional<NetworkConfig> NetworkConfig::parse(std::string_view text, const kube::Key& definition) {
  if (!text.contains(kOverlayPlugin)) return std::nullopt;
  const std::optional<json::object> own = overlay_part(parse_object(text));
  if (!own) return std::nullopt;
  NetworkConfig config = ConfigReader(*own).read(definition);
  // The chart's admission policy finds these definitions by that word.
  if (config.network.topology == NetworkTopology::localnet && !text.contains(R"("localnet")"))
    fail("its topology has to be written without escapes");
  return config;
}

}  // namespace ovenbird::network
