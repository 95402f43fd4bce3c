#include "base/containers.hpp"
#include "network/api/annotations.hpp"
#include "network/api/pod_reading.hpp"
#include "network/api/view_reading.hpp"

namespace ovenbird::network {
namespace {

void read_namespace_annotation(std::string_view name, JsonValue value, Namespace& view) {
  if (name == kAclLogging) {
    std::string problem;
    view.logging = AclLogging::parse(value.text(), problem);
    view.problem = problem;
  } else if (name == kMulticastEnabled) {
    view.has_multicast = value.text() == "true";
  } else {
    note_ignored(name, view.ignored);
  }
}

}  // namespace

std::vector<std::uint16_t> PodTraits::ports_named(const Symbol& name, Protocol protocol) const {
  std::vector<std::uint16_t> numbers;
  for (const NamedPort& own : ports) {
    if (own.name == name && own.protocol == protocol) numbers.push_back(own.number);
  }
  sort_unique(numbers);
  return numbers;
}

Namespace Namespace::read(JsonValue object, kube::Head& head) {
  Namespace view;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata" && field == "labels") view.labels = kube::read_labels(value);
    if (section == "metadata" && field == "annotations")
      value.fields(
          [&](std::string_view name, JsonValue text) { read_namespace_annotation(name, text, view); });
  });
  view.wants_primary_network = kube::find_label(view.labels, kPrimaryNetworkLabel) != nullptr;
  if (!view.problem.empty() || !view.ignored.empty()) view.uid = head.uid;
  return view;
}

Pod Pod::read(JsonValue object, kube::Head& head) {
  Pod pod;
  ContainerPorts ports;
  std::string_view networks;
  std::string controller;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata") {
      if (field == "labels") pod.traits.labels = kube::read_labels(value);
      if (field == "ownerReferences") controller = read_controller(value);
      if (field == "annotations") {
        value.fields([&](std::string_view name, JsonValue text) {
          if (name == kNetworksAnnotation) {
            networks = text.text();
          } else {
            read_pod_annotation(name, text.text(), pod);
          }
        });
      }
    } else if (section == "spec") {
      if (field == "nodeName") pod.node = value.text();
      if (field == "hostNetwork") pod.needs_port &= !value.boolean();
      ports.read(field, value);
    } else if (section == "status" && field == "phase") {
      const std::string_view phase = value.text();
      pod.needs_port &= phase != "Succeeded" && phase != "Failed";
    }
  });
  pod.uid = head.uid;
  pod.workload = workload_of(std::move(controller), pod.traits.labels);
  pod.host_ports = std::move(ports.on_host);
  pod.traits.ports = std::move(ports.named);
  if (pod.runtime_uid.empty()) pod.runtime_uid = pod.uid;
  try {
    if (!networks.empty()) pod.interfaces = parse_interface_requests(networks, head.key.name_space);
  } catch (const Error& error) {
    pod.interfaces_problem =
        fmt::format("the annotation {} is malformed: {}", kNetworksAnnotation, error.what());
  }
  return pod;
}

RemotePod RemotePod::read(JsonValue object, kube::Head& head) {
  RemotePod pod;
  ContainerPorts ports;
  std::string_view annotation;
  std::string controller;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata") {
      if (field == "labels") pod.traits.labels = kube::read_labels(value);
      if (field == "ownerReferences") controller = read_controller(value);
      if (field == "annotations")
        value.field(kPodNetworks, [&](JsonValue text) { annotation = text.text(); });
    }
    if (section == "spec" && field == "nodeName") pod.node = value.text();
    if (section == "spec") ports.read(field, value);
    if (section == "status" && field == "podIPs") read_pod_ips(value, pod.addresses);
  });
  pod.traits.ports = std::move(ports.named);
  pod.workload = workload_of(std::move(controller), pod.traits.labels);
  if (!pod.addresses.empty() || annotation.empty()) return pod;
  pod.is_only_annotated = true;
  // Its own node reports an annotation that is malformed.
  Pod there;
  read_pod_annotation(kPodNetworks, annotation, there);
  pod.addresses = transformed(there.annotated[kDefaultNetwork].addresses, &Subnet::address);
  return pod;
}

}  // namespace ovenbird::network
