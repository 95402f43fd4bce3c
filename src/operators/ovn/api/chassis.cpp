#include "operators/ovn/api/chassis.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"

namespace ovenbird::operators::ovn {

ChassisSpec ChassisSpec::read(const Document& spec) {
  Placement placement = Placement::read(spec);
  placement.priority_class = placement.priority_class.value_or("system-node-critical");
  const Document gateway = spec["gateway"]["nodeSelector"];
  const auto as_mapping = [](const Document& item) {
    return item["physicalNetwork"].text() + ":" + item["bridge"].text();
  };
  return {.image = read_optional<Image>(spec["image"]),
          .central = spec["centralRef"]["name"].text(),
          .node_labels = placement.node_selector.text_map(),
          .gateway_labels = gateway ? std::optional(gateway.text_map()) : std::nullopt,
          .placement = placement,
          .bridge_mappings = join(spec["bridgeMappings"].items(), ",", as_mapping),
          .encap_type = spec["encapType"].text("geneve"),
          .updates_on_delete = spec["updateStrategy"]["type"].text() == "OnDelete",
          .max_unavailable = spec["updateStrategy"]["maxUnavailable"].otherwise(Document(1)),
          .remote_probe_interval_ms = spec["remoteProbeIntervalMs"].number(60000),
          .switch_resources = spec["ovs"]["resources"],
          .revalidator_threads = spec["ovs"]["revalidatorThreads"].number(2),
          .controller_resources = spec["controller"]["resources"],
          .jobs = JobsSpec::read(spec["jobs"], {.tolerations = placement.tolerations}),
          .has_fabric = static_cast<bool>(spec["fabric"]),
          .vertical_autoscaling = vertical_autoscaling_in(spec)};
}

NodeStatus NodeStatus::read(const Document& item) {
  return {.name = item["name"].text(),
          .system_id = item["systemID"].text(),
          .config_hash = item["configHash"].text(),
          .is_gateway = item["gateway"].flag(),
          .is_evacuated = item["gatewayEvacuated"].flag(),
          .is_leaving = item["leaving"].flag(),
          .shares_switch = item["sharedSwitch"].flag()};
}

json::object NodeStatus::json() const {
  json::object out{{"name", name}, {"systemID", system_id}};
  set_text(out, "configHash", config_hash);
  if (is_gateway) out["gateway"] = true;
  if (is_evacuated) out["gatewayEvacuated"] = true;
  if (is_leaving) out["leaving"] = true;
  if (shares_switch) out["sharedSwitch"] = true;
  return out;
}

ChassisStatus ChassisStatus::read(const Document& status) {
  return {.controllers = DaemonStatus::read(status),
          .client_secret = status["clientSecretName"].text(),
          .kept_image = status["keptImage"].text(),
          .nodes = transformed(status["nodes"].items(), NodeStatus::read)};
}

json::object ChassisStatus::json() const {
  json::object out = controllers.json();
  set_text(out, "clientSecretName", client_secret);
  set_text(out, "keptImage", kept_image);
  for (const NodeStatus& node : nodes) array_at(out, "nodes").push_back(node.json());
  return out;
}

}  // namespace ovenbird::operators::ovn
