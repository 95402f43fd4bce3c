#include "network/pods/pod_ports.hpp"

#include "base/text.hpp"
#include "network/api/annotations.hpp"
#include "network/model/ovn_tables.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

void add_veth_port(const Sandbox& sandbox, const OvsState& ovs, ovsdb::Rows& rows) {
  const std::optional<ovsdb::RowId>& bridge =
      sandbox.is_on_neutron() ? ovs.guest_bridge : ovs.integration_bridge;
  if (!bridge || !sandbox.has_veth) return;
  ovs.add_port(rows, *bridge, sandbox.veth)
      .set_map("external_ids", {{"iface-id", sandbox.port_name()},
                                {"iface-id-ver", sandbox.allocation.pod_uid},
                                {"attached_mac", sandbox.allocation.assigned.mac.str()},
                                {"ip_addresses", join(sandbox.allocation.assigned.addresses, ",")},
                                {"sandbox", sandbox.container_id}});
}

void annotate_pod(Model& model, const kube::Key& key, Inputs& in) {
  const Pod* pod = model.pods.synced(in) ? model.pods.find(in, key) : nullptr;
  if (pod == nullptr || !pod->needs_port) return model.sinks.annotate({&kube::kPods, key}, {});
  std::vector<AnnotatedInterface> interfaces;
  for (const auto& [attachment, allocation] : model.allocations.of_object(in, key)) {
    interfaces.push_back({attachment.network.str(), "eth0", allocation.assigned,
                          pod_routes(model.node(in), allocation.assigned)});
  }
  const std::vector<const PodInterface*> more = model.interfaces.of_pod(in, key, pod->runtime_uid);
  const auto is_settled = [](const PodInterface* each) { return each->grant || each->is_foreign; };
  if (!interfaces.empty() && more.size() >= pod->interfaces.size() && std::ranges::all_of(more, is_settled)) {
    for (const PodInterface* each : more) {
      if (const std::optional<InterfaceGrant>& grant = each->grant)
        interfaces.push_back({each->request.definition.str(), each->request.interface, grant->assigned,
                              grant->routes, grant->tunnel_key});
    }
  }
  const kube::Annotations missing = pod_annotations(*pod, interfaces);
  if (missing.contains(kPodNetworks) && !pod->problem.empty())
    model.sinks.warn(pod->reference(), "MalformedAnnotation", pod->problem + "; it is written anew");
  model.sinks.annotate(pod->reference(), missing);
}

// Whether all that has changed is that the annotation now has the pod's addresses.
bool confirms_annotation(const Model& model, Pod before, const Pod& after) {
  Inputs untracked;
  if (!model.interfaces.local_by_pod.find(untracked, after.key).empty()) return false;
  const auto allocations = model.allocations.of_object(untracked, after.key);
  for (const auto& [attachment, allocation] : allocations)
    before.annotated[attachment.network.str()] = allocation.assigned;
  before.pod_networks = after.pod_networks;
  return !allocations.empty() && before == after;
}

}  // namespace

PodPorts::PodPorts(Model& model, ClusterPods& /*pods*/)
    : at_connection_limit(model.engine), nudged(model.engine) {
  model.northbound(kPodOwner)
      .for_each(model.allocations)
      .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
        for (const auto& [attachment, allocation] : model.allocations.of_object(in, key)) {
          add_pod_port(model.config, model.config.plan.pod_network.node_switch, attachment.port_name(),
                       key.name_space, allocation, out.rows);
          if (nudged.find(in, attachment) != nullptr) {
            add_drop(
                model.config.plan.pod_network, out.rows, "nudge", "spoofed",
                fmt::format(R"(inport == "{}" && eth.src == 00:00:00:00:00:00)", attachment.port_name()));
          }
          if (at_connection_limit.find(in, attachment) == nullptr) continue;
          add_drop(model.config.plan.pod_network, out.rows, "connection limit", "connection-limit",
                   fmt::format(R"(inport == "{}" && ct.new)", attachment.port_name()));
        }
      });

  model.vswitch(kPodOwner, Phase::setup)
      .for_each(model.sandboxes)
      .translate([&](const kube::Key& key, Inputs& in, Outputs& out) {
        const OvsState& ovs = *model.ovs.get(in);
        for (const auto& [attachment, sandbox] : model.sandboxes.of_object(in, key))
          add_veth_port(sandbox, ovs, out.rows);
      });

  model.engine.add(Phase::translate, std::bind_front(annotate_pod, std::ref(model))).for_each(model.pods);
  model.pods.absorbs = [&](const Pod& before, const Pod& after) {
    if (!confirms_annotation(model, before, after)) return false;
    model.sinks.annotate(after.reference(), {});
    return true;
  };
}

ovsdb::Row& add_pod_port(const NodeConfig& config, const ovsdb::RowId& on_switch, const std::string& name,
                         const Symbol& name_space, const PodAllocation& allocation, ovsdb::Rows& rows) {
  // An earlier pod of the same name may still have its interface. It must not get this port.
  ovsdb::StringMap options{{"iface-id-ver", allocation.pod_uid}};
  // In user space the zone only counts, and needs room for what arrives until the drop ACL is in force.
  const int limit = config.pod_connection_limit * (config.datapath == Datapath::userspace ? 2 : 1);
  if (limit > 0 && !contains(config.unlimited_namespaces, name_space.str()))
    options["ct-zone-limit"] = std::to_string(limit);
  const std::string addresses = port_addresses(allocation.assigned.mac, allocation.assigned.addresses);
  return rows.add(on_switch, "ports", nb::kSwitchPort, name)
      .set("addresses", addresses)
      .set("port_security", addresses)
      .set_map("options", options);
}

std::vector<host::PodLink::Path> pod_routes(const LocalNode& node, const PodAddresses& pod) {
  const AddressPlan& plan = node.plan();
  std::vector<host::PodLink::Path> routes;
  for (const Subnet& address : pod.addresses) {
    const Family family = address.family();
    const auto add = [&](const Subnet& destination) {
      if (destination.family() == family && destination != address.network()) {
        routes.push_back({destination, address.at(kRouterOffset).address});
      }
    };
    add(Subnet::everything(family));
    for (const Subnet& pods : node.network().ranges(family)) add(pods);
    for (const Subnet& services : node.service_ranges) add(services);
    add(Subnet::host(plan.address(Masquerade::hairpin, family)));
    add(plan.join[family]);
  }
  return routes;
}

host::PodLink pod_link(const LocalNode& node, const Sandbox& sandbox) {
  const NodeConfig& config = *node.config;
  return {.host_name = sandbox.veth,
          .pod_name = sandbox.interface,
          .mac = sandbox.allocation.assigned.mac,
          .mtu = config.mtu,
          .addresses = sandbox.allocation.assigned.addresses,
          .routes = pod_routes(node, sandbox.allocation.assigned),
          .software_checksums = config.datapath == Datapath::userspace,
          .probes_path_mtu = config.datapath == Datapath::userspace && node.plan().has(Family::v6)};
}

ovsdb::Uuid sandbox_interface(const Sandbox& sandbox) {
  return ovsdb::RowId::of(kPodOwner.name(sandbox.attachment.pod), ovs::kInterface, sandbox.veth).uuid;
}

}  // namespace ovenbird::network
