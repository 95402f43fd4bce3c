#include "network/api/multi_network_policy.hpp"

#include "base/text.hpp"
#include "network/api/network_config.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {

MultiNetworkPolicy MultiNetworkPolicy::read(JsonValue object, kube::Head& head) {
  constexpr const char* kPolicyFor = "k8s.v1.cni.cncf.io/policy-for";
  const json::object whole = read_whole(object, head);
  MultiNetworkPolicy policy;
  JsonParser().parse(json::serialize(whole),
                     [&](JsonValue again) { policy = {NetworkPolicy::read(again, head)}; });
  const std::string listed = find_text(whole, {"metadata", "annotations", kPolicyFor});
  for (const std::string_view item : split(listed, ',')) {
    try {
      policy.definitions.push_back(parse_definition_key(item, head.key.name_space));
    } catch (const Error& error) {
      policy.problem = fmt::format("in the annotation {}, {}", kPolicyFor, error.what());
    }
  }
  sort_unique(policy.definitions);
  return policy;
}

DefinedNetwork DefinedNetwork::read(JsonValue object, kube::Head& head) {
  std::string_view text;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "spec" && field == "config") text = value.text();
  });
  try {
    const std::optional<NetworkConfig> config = NetworkConfig::parse(text, head.key);
    return {.name = config ? config->network.name : Symbol()};
  } catch (const Error&) {
    return {};  // The cluster manager reports it.
  }
}

}  // namespace ovenbird::network
