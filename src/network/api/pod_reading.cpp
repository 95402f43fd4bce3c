#include "network/api/pod_reading.hpp"

#include "network/api/view_reading.hpp"
#include "network/model/limits.hpp"

namespace ovenbird::network {
namespace {

void read_port(JsonValue item, ContainerPorts& ports) {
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
  ports.named.push_back({name, port.protocol, port.container_port});
}

}  // namespace

// Of init containers, only sidecars go on running.
void ContainerPorts::read(std::string_view spec_field, JsonValue list) {
  if (spec_field != "containers" && spec_field != "initContainers") return;
  list.elements([&](JsonValue container) {
    ContainerPorts own;
    bool keeps_running = spec_field == "containers";
    container.fields([&](std::string_view field, JsonValue value) {
      if (field == "ports") value.elements([&](JsonValue item) { read_port(item, own); });
      if (field == "restartPolicy") keeps_running |= value.text() == "Always";
    });
    if (!keeps_running) return;
    append(on_host, own.on_host);
    if (all) append(*all, own.named);
    for (NamedPort& port : own.named) {
      if (!port.name.empty() && named.size() < kMaxNamedPorts &&
          static_cast<std::size_t>(std::ranges::count(named, port.name, &NamedPort::name)) <
              kMaxNumbersPerName)
        named.push_back(std::move(port));
    }
  });
}

void read_pod_ips(JsonValue list, std::vector<IpAddress>& addresses) {
  list.elements([&](JsonValue entry) {
    if (const auto address = IpAddress::parse(entry.texts({"ip"})[0])) addresses.push_back(*address);
  });
}

std::string read_controller(JsonValue owner_references) {
  std::string found;
  owner_references.elements([&](JsonValue owner) {
    std::string_view kind;
    std::string_view name;
    bool is_controller = false;
    owner.fields([&](std::string_view field, JsonValue value) {
      if (field == "kind") kind = value.text();
      if (field == "name") name = value.text();
      if (field == "controller") is_controller = value.boolean();
    });
    // A static pod's mirror is owned by its Node.
    if (is_controller && kind != "Node" && kind.size() + name.size() < 320)
      found = fmt::format("{}/{}", lower_case(kind), name);
  });
  return found;
}

// A Deployment and a CronJob name what they make after themselves, so that need not be read.
std::string workload_of(std::string controller, const kube::Labels& labels) {
  const std::size_t slash = controller.find('/');
  const std::size_t dash = controller.rfind('-');
  if (slash == std::string::npos || dash == std::string::npos || dash < slash) return controller;
  const std::string stem = controller.substr(slash, dash - slash);
  const std::string_view suffix = std::string_view(controller).substr(dash + 1);
  const Symbol* hash = kube::find_label(labels, "pod-template-hash");
  if (controller.starts_with("replicaset/") && hash != nullptr && hash->str() == suffix)
    return "deployment" + stem;
  // Its scheduled time in minutes since 1970, from 2017 to 2084.
  if (controller.starts_with("job/") && parse_integer(suffix, 25'000'000, 60'000'000))
    return "cronjob" + stem;
  return controller;
}

}  // namespace ovenbird::network
