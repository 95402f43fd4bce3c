#include "network/pods.hpp"

#include "base/containers.hpp"
#include "network/load_balancers.hpp"
#include "network/service_plan.hpp"
#include "network/tables.hpp"
#include "network/topology.hpp"

namespace ovenbird::network {

std::string pod_owner(const kube::Key& pod) { return "Pod/" + pod.str(); }

std::string pod_port_name(const kube::Key& pod) { return pod.name_space.str() + "_" + pod.name; }

void add_pod_port(const Site& site, const kube::Key& key, const Lease& lease, ovsdb::Rows& rows) {
  // An earlier pod of the same name may still have its interface. It must not get this port.
  ovsdb::StringMap options{{"iface-id-ver", lease.pod_uid}};
  const bool serves_all = contains(site.config->unlimited_namespaces, key.name_space.str());
  // In user space the zone only counts, and has room for what comes until drop_new_connections() is in force.
  const int limit =
      site.config->pod_connection_limit * (site.config->datapath == Datapath::userspace ? 2 : 1);
  if (limit > 0 && !serves_all) options["ct-zone-limit"] = std::to_string(limit);
  const std::string addresses = port_addresses(lease.held.mac, lease.held.addresses);
  rows.add(anchors().node_switch, "ports", nb::kSwitchPort, pod_port_name(key))
      .set("addresses", addresses)
      .set("port_security", addresses)
      .set_map("options", options);
}

void drop_new_connections(const kube::Key& pod, ovsdb::Rows& rows) {
  add_drop(rows, "connection limit", fmt::format(R"(inport == "{}" && ct.new)", pod_port_name(pod)));
}

std::size_t host_port_flows(const Site& site) {
  return 2 * (kVipFlows + 2) * std::max<std::size_t>(site.uplink.host_addresses.size(), 1);
}

// The client's address is kept where the pod's reply comes back the same way: see route_outside_traffic().
void add_host_ports(const Site& site, const kube::Key& pod, std::span<const HostPort> ports,
                    const Lease& lease, ovsdb::Rows& rows, HostNeeds& host) {
  std::vector<Vip> vips;
  for (const HostPort& port : ports) {
    for (const Subnet& own : lease.held.addresses) {
      const SocketAddress target{own.address, port.container_port};
      if (port.host_ip && port.host_ip->is_loopback() && port.host_ip->family() == own.family())
        host.entries.push_back({port.protocol, {*port.host_ip, port.host_port}, target});
      for (const IpAddress& address : site.host_addresses(own.family())) {
        if (port.host_ip && *port.host_ip != address && *port.host_ip != IpAddress(own.family())) continue;
        Entry entry{port.protocol, {address, port.host_port}, target};
        // Through the host, the node's other pods would pass for the node in a NetworkPolicy.
        vips.push_back({Vip::Place::node_switch, port.protocol, entry.address, {target}});
        entry.via_router = site.is_shared_gateway();
        if (entry.via_router) {
          vips.push_back({Vip::Place::gateway_router_keeping_source, port.protocol, entry.address, {target}});
        } else {
          entry.outside_targets = {target};
        }
        host.entries.push_back(std::move(entry));
      }
    }
  }
  add_load_balancers(site, "HostPort_" + pod.str(), vips, 0, rows, host);
}

std::vector<host::PodLink::Path> pod_routes(const Site& site, const PodAddresses& pod) {
  const AddressPlan& plan = site.plan();
  std::vector<host::PodLink::Path> routes;
  for (const Subnet& address : pod.addresses) {
    const Family family = address.family();
    const auto add = [&](const Subnet& destination) {
      if (destination.family() == family && destination != address.network()) {
        routes.push_back({destination, address.at(kRouterOffset).address});
      }
    };
    add(Subnet::everything(family));
    for (const ClusterSubnet& pods : plan.cluster_subnets) add(pods.range);
    for (const Subnet& services : site.service_ranges) add(services);
    add(Subnet::host(plan.address(Masquerade::hairpin, family)));
    add(plan.join[family]);
  }
  return routes;
}

host::PodLink pod_link(const Site& site, const Sandbox& sandbox) {
  const NodeConfig& config = *site.config;
  return {.host_name = sandbox.veth,
          .pod_name = sandbox.interface,
          .mac = sandbox.lease.held.mac,
          .mtu = config.mtu,
          .addresses = sandbox.lease.held.addresses,
          .routes = pod_routes(site, sandbox.lease.held),
          .software_checksums = config.datapath == Datapath::userspace,
          .probes_path_mtu = config.datapath == Datapath::userspace && site.plan().has(Family::v6)};
}

}  // namespace ovenbird::network
