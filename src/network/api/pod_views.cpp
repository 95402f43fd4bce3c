#include "base/containers.hpp"
#include "network/api/annotations.hpp"
#include "network/api/view_reading.hpp"
#include "network/model/limits.hpp"

namespace ovenbird::network {
namespace {

struct Ports {
  std::vector<HostPort> on_host;
  std::vector<NamedPort> named;
};

void read_port(JsonValue item, Ports& ports) {
  HostPort port;
  std::string_view name;
  bool understood = true;
  item.fields([&](std::string_view field, JsonValue value) {
    if (field == "name") name = value.text();
    if (field == "protocol") port.protocol = read_protocol(value);
    if (field == "hostPort") port.host_port = read_port_number(value);
    if (field == "containerPort") port.container_port = read_port_number(value);
    if (field != "hostIP") return;
    const std::string_view text = value.text();
    port.host_ip = IpAddress::parse(text);
    understood = text.empty() || port.host_ip;
  });
  if (port.container_port == 0) return;
  if (understood && port.host_port != 0) ports.on_host.push_back(port);
  if (!name.empty()) ports.named.push_back({name, port.protocol, port.container_port});
}

// Of init containers, only sidecars go on running.
void read_containers(std::string_view spec_field, JsonValue list, Ports& ports) {
  if (spec_field != "containers" && spec_field != "initContainers") return;
  list.elements([&](JsonValue container) {
    Ports own;
    bool keeps_running = spec_field == "containers";
    container.fields([&](std::string_view field, JsonValue value) {
      if (field == "ports") value.elements([&](JsonValue item) { read_port(item, own); });
      if (field == "restartPolicy") keeps_running |= value.text() == "Always";
    });
    if (!keeps_running) return;
    append(ports.on_host, own.on_host);
    for (NamedPort& port : own.named) {
      if (ports.named.size() < kMaxNamedPorts &&
          static_cast<std::size_t>(std::ranges::count(ports.named, port.name, &NamedPort::name)) <
              kMaxNumbersPerName)
        ports.named.push_back(std::move(port));
    }
  });
}

void read_pod_ips(JsonValue list, std::vector<IpAddress>& addresses) {
  list.elements([&](JsonValue entry) {
    if (const auto address = IpAddress::parse(entry.texts({"ip"})[0])) addresses.push_back(*address);
  });
}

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
  constexpr const char* kPrimaryNetwork = "k8s.ovn.org/primary-user-defined-network";
  if (kube::find_label(view.labels, kPrimaryNetwork) != nullptr) note_ignored(kPrimaryNetwork, view.ignored);
  if (!view.problem.empty() || !view.ignored.empty()) view.uid = head.uid;
  return view;
}

Pod Pod::read(JsonValue object, kube::Head& head) {
  Pod pod;
  Ports ports;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata") {
      if (field == "labels") pod.traits.labels = kube::read_labels(value);
      if (field == "annotations") {
        value.fields(
            [&](std::string_view name, JsonValue text) { read_pod_annotation(name, text.text(), pod); });
      }
    } else if (section == "spec") {
      if (field == "hostNetwork") pod.needs_port &= !value.boolean();
      read_containers(field, value, ports);
    } else if (section == "status" && field == "phase") {
      const std::string_view phase = value.text();
      pod.needs_port &= phase != "Succeeded" && phase != "Failed";
    }
  });
  pod.uid = head.uid;
  pod.host_ports = std::move(ports.on_host);
  pod.traits.ports = std::move(ports.named);
  if (pod.runtime_uid.empty()) pod.runtime_uid = pod.uid;
  return pod;
}

RemotePod RemotePod::read(JsonValue object, kube::Head& head) {
  RemotePod pod;
  Ports ports;
  std::string_view annotation;
  read_sections(object, head, [&](std::string_view section, std::string_view field, JsonValue value) {
    if (section == "metadata") {
      if (field == "labels") pod.traits.labels = kube::read_labels(value);
      if (field == "annotations")
        value.field(kPodNetworks, [&](JsonValue text) { annotation = text.text(); });
    }
    if (section == "spec" && field == "nodeName") pod.node = value.text();
    if (section == "spec") read_containers(field, value, ports);
    if (section == "status" && field == "podIPs") read_pod_ips(value, pod.addresses);
  });
  pod.traits.ports = std::move(ports.named);
  if (!pod.addresses.empty() || annotation.empty()) return pod;
  pod.is_only_annotated = true;
  // Its own node reports an annotation that is malformed.
  Pod there;
  read_pod_annotation(kPodNetworks, annotation, there);
  pod.addresses = transformed(there.annotated[kDefaultNetwork].addresses, &Subnet::address);
  return pod;
}

}  // namespace ovenbird::network
