#include "network/services/service_rows.hpp"

#include "base/containers.hpp"
#include "base/text.hpp"
#include "network/model/matches.hpp"
#include "network/topology/zone_rows.hpp"

namespace ovenbird::network {
namespace {

using enum Vip::Place;

// One port of a Service in one family.
class PortTranslator {
 public:
  PortTranslator(const LocalNode& node, const Service& service, const ServicePlan& plan,
                 const ServicePlan::Port& port, const std::vector<std::uint16_t>& spare_ports,
                 std::vector<Vip>& vips)
      : node_(node),
        service_(service),
        port_index_(port.index),
        port_(service.ports[port.index]),
        cluster_ip_(port.cluster_ip),
        family_(cluster_ip_.family()),
        backends_(port.backends),
        sources_(plan.sources(family_)),
        spare_ports_(spare_ports),
        vips_(vips) {}

  void add(ovsdb::Rows& rows, HostNeeds& host) {
    const SocketAddress address{cluster_ip_, port_.port};
    const auto& backends = service_.internal_policy_local ? backends_.local : backends_.cluster;
    balance(node_switch, address, backends);
    balance(gateway_router, address, backends);

    std::vector<ExternalFrontend> frontends = list_frontends();
    if (frontends.empty()) return;
    // The host translates frontends to the ClusterIP. If that has only local backends, a spare port on it has
    // them all.
    const SocketAddress target = service_.internal_policy_local ? spare_port(0) : address;
    if (target != address) balance(gateway_router, target, backends_.cluster);
    const Outside outside = route_outside_traffic();

    for (ExternalFrontend& frontend : frontends) {
      frontend.target = target;
      frontend.outside_targets = outside.targets;
      frontend.sticky = service_.affinity_seconds > 0;
      frontend.via_router = outside.via_router;
      // The external policy is for traffic from outside. Pods get every backend.
      balance(node_switch, frontend.address, backends_.cluster);
      if (outside.via_router && outside.targets)
        balance(gateway_router_keeping_source, frontend.address, backends_.local);
      if (outside.via_router && !outside.targets)
        balance(gateway_router, frontend.address, backends_.cluster);
      if (frontend.allowed_sources) keep_other_pods_out(frontend, rows);
      host.frontends.push_back(std::move(frontend));
    }
  }

 private:
  struct Outside {
    bool via_router;
    std::optional<std::vector<SocketAddress>> targets;
  };

  // A Service with no backends refuses. One that has none here, where the policy is Local, drops.
  void balance(Vip::Place place, const SocketAddress& address, const std::vector<SocketAddress>& backends) {
    vips_.push_back({place, port_.protocol, address, backends, !backends_.cluster.empty()});
  }

  std::vector<ExternalFrontend> list_frontends() const {
    std::vector<ExternalFrontend> frontends;
    std::set<SocketAddress> seen;
    const auto add_frontend = [&](const IpAddress& address, std::uint16_t port, bool guarded) {
      const SocketAddress at{address, port};
      if (address.family() != family_ || address == cluster_ip_) return;
      if (!seen.insert(at).second) return;
      ExternalFrontend& frontend =
          frontends.emplace_back(ExternalFrontend{.protocol = port_.protocol, .address = at});
      if (guarded && service_.source_ranges) frontend.allowed_sources = sources_.allowed;
    };
    for (const IpAddress& address : service_.load_balancer_ips) add_frontend(address, port_.port, true);
    for (const IpAddress& address : service_.external_ips) add_frontend(address, port_.port, false);
    if (port_.node_port == 0) return frontends;
    for (const IpAddress& address : node_.host_addresses(family_))
      add_frontend(address, port_.node_port, false);
    return frontends;
  }

  // With the Local policy the source is kept, so a reply finds its way back only along the backend's default
  // route: through the gateway router in shared mode, and through the host in the others.
  Outside route_outside_traffic() {
    const bool shared = node_.is_shared_gateway();
    if (!service_.external_policy_local || backends_.cluster.empty()) return {.via_router = shared};

    const auto on_host =
        filtered(backends_.local, [&](auto& each) { return !node_.plan().is_pod_address(each.address); });
    if (!on_host.empty()) return {false, shared ? on_host : backends_.local};
    if (!shared && port_.node_port == 0) return {false, backends_.local};

    // In shared mode this is for the node's other NICs.
    const SocketAddress relay =
        shared ? spare_port(1)
               : SocketAddress{node_.plan().address(Masquerade::local_traffic, family_), port_.node_port};
    balance(shared ? gateway_router_keeping_source : node_switch, relay, backends_.local);
    return {shared, std::vector{relay}};
  }

  // One of two ports on the ClusterIP that the Service does not use. Only the gateway router knows them.
  SocketAddress spare_port(std::size_t which) const {
    return {cluster_ip_, spare_ports_[2 * port_index_ + which]};
  }

  void keep_other_pods_out(const ExternalFrontend& frontend, ovsdb::Rows& rows) const {
    for (const auto pods : in_lists(sources_.denied_pods)) {
      const std::string match = fmt::format(
          "{0}.dst == {1} && {2}.dst == {3} && {0}.src == {{{4}}}", ovn_ip(family_), frontend.address.address,
          protocol_name(frontend.protocol), frontend.address.port, join(pods, ", "));
      add_drop(node_.network(), rows, match, "source-ranges", match);
    }
  }

  const LocalNode& node_;
  const Service& service_;
  std::size_t port_index_;
  const ServicePort& port_;
  IpAddress cluster_ip_;
  Family family_;
  const Backends& backends_;
  const ServicePlan::Sources& sources_;
  const std::vector<std::uint16_t>& spare_ports_;
  std::vector<Vip>& vips_;
};

// Two unused port numbers for each served port, counting down from 65535.
std::vector<std::uint16_t> list_spare_ports(const Service& service, const ServicePlan& plan) {
  if (!service.internal_policy_local && !service.external_policy_local) return {};
  std::set<std::uint16_t> used;
  for (const ServicePlan::Port& port : plan.ports()) used.insert(service.ports[port.index].port);
  std::vector<std::uint16_t> spare;
  for (std::uint16_t port = 65535; spare.size() < 2 * plan.ports().size(); --port) {
    if (!used.contains(port)) spare.push_back(port);
  }
  return spare;
}

}  // namespace

std::vector<Vip> add_service(const LocalNode& node, const Service& service, const ServicePlan& plan,
                             ovsdb::Rows& rows, HostNeeds& host) {
  std::vector<Vip> vips;
  const std::vector<std::uint16_t> spare_ports = list_spare_ports(service, plan);
  for (const ServicePlan::Port& port : plan.ports())
    PortTranslator(node, service, plan, port, spare_ports, vips).add(rows, host);
  return vips;
}

// The client's address is kept where the pod's reply comes back the same way: see route_outside_traffic().
std::vector<Vip> add_host_ports(const LocalNode& node, std::span<const HostPort> ports,
                                const PodAddresses& pod, HostNeeds& host) {
  std::vector<Vip> vips;
  for (const HostPort& port : ports) {
    for (const Subnet& own : pod.addresses) {
      const SocketAddress target{own.address, port.container_port};
      if (port.host_ip && port.host_ip->is_loopback() && port.host_ip->family() == own.family())
        host.frontends.push_back({port.protocol, {*port.host_ip, port.host_port}, target});
      for (const IpAddress& address : node.host_addresses(own.family())) {
        if (port.host_ip && *port.host_ip != address && *port.host_ip != IpAddress(own.family())) continue;
        ExternalFrontend frontend{port.protocol, {address, port.host_port}, target};
        // Through the host, the node's other pods would pass for the node in a NetworkPolicy.
        vips.push_back({node_switch, port.protocol, frontend.address, {target}});
        frontend.via_router = node.is_shared_gateway();
        if (frontend.via_router) {
          vips.push_back({gateway_router_keeping_source, port.protocol, frontend.address, {target}});
        } else {
          frontend.outside_targets = {target};
        }
        host.frontends.push_back(std::move(frontend));
      }
    }
  }
  return vips;
}

}  // namespace ovenbird::network
