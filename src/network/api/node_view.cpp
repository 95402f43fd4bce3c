#include "base/containers.hpp"
#include "base/text.hpp"
#include "network/api/annotations.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

void read_node_labels(JsonValue object, Node& node) {
  node.labels = kube::read_labels(object);
  if (const Symbol* zone = kube::find_label(node.labels, "topology.kubernetes.io/zone"))
    node.topology_zone = *zone;
  node.egress_assignable = kube::find_label(node.labels, "k8s.ovn.org/egress-assignable") != nullptr;
}

void read_condition(JsonValue condition, Node& node) {
  const auto [type, status, message] = condition.texts({"type", "status", "message"});
  if (type == "NetworkUnavailable") node.network_unavailable = status == "True";
  if (type != "Ready") return;
  node.ready = status == "True";
  node.awaits_agent = status == "False" && message.starts_with("container runtime network not ready");
}

// An ExternalIP is mostly a cloud's NAT, and reached like anything else outside.
void read_address(JsonValue entry, Node& node) {
  const auto [type, text] = entry.texts({"type", "address"});
  const auto address = IpAddress::parse(text);
  if (address && type == "InternalIP") node.addresses.push_back(*address);
  if (address && type == "ExternalIP") node.external_addresses.push_back(*address);
}

// A quantity, which has a thousand as 1k. A node's own word counts only up to what is plausible.
void read_pod_capacity(std::string_view text, Node& node) {
  constexpr std::int64_t kMost = 1000;
  node.pod_capacity = parse_integer(text, 0, kMost).value_or(kMost);
}

}  // namespace

Node Node::read(JsonValue object, kube::Head& head) {
  Node node;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata") {
      if (field == "creationTimestamp") node.created = value.text();
      if (field == "deletionTimestamp") node.is_leaving = true;
      if (field == "labels") read_node_labels(value, node);
      if (field == "annotations") {
        value.fields(
            [&](std::string_view name, JsonValue text) { read_node_annotation(name, text.text(), node); });
      }
    } else if (section == "spec" && field == "taints") {
      value.elements([&](JsonValue taint) {
        node.is_leaving |= taint.texts({"key"})[0] == "ToBeDeletedByClusterAutoscaler";
      });
    } else if (section == "status") {
      if (field == "conditions")
        value.elements([&](JsonValue condition) { read_condition(condition, node); });
      if (field == "capacity")
        value.field("pods", [&](JsonValue count) { read_pod_capacity(count.text(), node); });
      if (field == "nodeInfo") value.field("bootID", [&](JsonValue id) { node.boot_id = id.text(); });
      if (field == "addresses") value.elements([&](JsonValue entry) { read_address(entry, node); });
    }
  });
  node.uid = head.uid;
  for (const Subnet& network : node.networks) node.addresses.push_back(network.address);
  sort_unique(node.addresses);
  return node;
}

}  // namespace ovenbird::network
