#include "network/services/service_plan.hpp"

#include <ranges>

#include "base/containers.hpp"
#include "base/text.hpp"
#include "network/model/ranges.hpp"

namespace ovenbird::network {
namespace {

// What one address of a load balancer costs in one place, without its backends.
constexpr std::size_t kVipFlows = 10;
// Affinity takes two logical flows for each backend.
constexpr std::size_t kStickyBackendFlows = 16;
constexpr std::size_t kHostFrontendFlows = 2;

}  // namespace

ServicePlan::ServicePlan(const LocalNode& node, const Service& service, Slices slices)
    : node_(node), service_(service) {
  std::vector<IpAddress> cluster_ips;
  PerFamily<std::vector<EndpointSlice>> thin;
  PerFamily<std::vector<const EndpointSlice*>> read;
  for (const IpAddress& cluster_ip : service.cluster_ips) {
    const Family family = cluster_ip.family();
    if (!node.plan().has(family)) continue;
    cluster_ips.push_back(cluster_ip);
    restricted_frontends_[family] = of_family(service.load_balancer_ips, family).size();
    frontends_[family] = restricted_frontends_[family] + of_family(service.external_ips, family).size();
    plan_sources(family);
    thin[family] = thin_out(node, slices, family);
    lacks_backends_ |= !thin[family].empty();
    read[family].clear();
    for (const EndpointSlice& slice : thin[family]) {
      if (!slice.endpoints.empty()) read[family].push_back(&slice);
    }
    if (thin[family].empty())
      read[family] = filtered(slices, [&](auto* slice) { return slice->is_of(family); });
  }
  std::size_t least = 0;
  for (; served_ports_ < service.ports.size() && least <= node.config->limits.object; ++served_ports_) {
    for (const IpAddress& cluster_ip : cluster_ips) {
      const Family family = cluster_ip.family();
      ports_.push_back({served_ports_, cluster_ip,
                        choose_backends(node, read[family], service.ports[served_ports_], family)});
      least += cost(ports_.back(), 1);
    }
  }
  if (least > node.config->limits.object) drop_last_port();
}

// The ranges may take half of the limit. Past that they admit nobody, and the Service's other addresses work.
void ServicePlan::plan_sources(Family family) {
  if (!service_.source_ranges || restricted_frontends_[family] == 0) return;
  const std::size_t most = node_.config->limits.object / 2 / restricted_frontends_[family] /
                           std::max<std::size_t>(service_.ports.size(), 1);
  const auto allow = [&](std::vector<Subnet> ranges) {
    Sources& sources = sources_[family] = {std::move(ranges)};
    for (const Subnet& pods : node_.network().ranges(family))
      append(sources.denied_pods, subtract(pods, sources.allowed, most + 1));
    return sources.allowed.empty() || sources.allowed.size() + 2 * sources.denied_pods.size() <= most;
  };
  if (allow(merged(of_family(*service_.source_ranges, family)))) return;
  allow({});
  lacks_sources_ = true;
}

// Mirrors PortTranslator.
std::size_t ServicePlan::cost(const Port& port, std::size_t most_backends) const {
  const Family family = port.cluster_ip.family();
  const std::size_t frontends =
      frontends_[family] +
      (service_.ports[port.index].node_port != 0 ? node_.host_addresses(family).size() : 0);
  const std::size_t relays =
      frontends == 0 ? 0 : int{service_.internal_policy_local} + int{service_.external_policy_local};
  const std::size_t vips = 2 + relays + frontends * (node_.is_shared_gateway() ? 2 : 1);
  const std::size_t backends =
      std::min(most_backends, std::max(port.backends.cluster.size(), port.backends.local.size()));
  const Sources& sources = sources_[family];
  const std::size_t guard =
      service_.source_ranges ? kVipFlows + sources.allowed.size() + 2 * sources.denied_pods.size() : 0;
  return vips * (kVipFlows + backends * (service_.affinity_seconds > 0 ? kStickyBackendFlows : 1)) +
         frontends * (kHostFrontendFlows + (service_.external_policy_local ? backends : 0)) +
         restricted_frontends_[family] * guard;
}

std::size_t ServicePlan::cost(std::size_t most_backends) const {
  std::size_t total = 0;
  for (const Port& port : ports_) total += cost(port, most_backends);
  return total;
}

FlowDemand ServicePlan::demand() const {
  return {cost(1), std::min(cost(kMaxBackends), node_.config->limits.object), service_.created};
}

std::size_t host_port_flows(const LocalNode& node) {
  return 2 * (kVipFlows + 2) * std::max<std::size_t>(node.uplink.host_addresses.size(), 1);
}

void ServicePlan::drop_last_port() {
  --served_ports_;
  while (!ports_.empty() && ports_.back().index == served_ports_) ports_.pop_back();
}

void ServicePlan::shrink_to(std::size_t flows) {
  std::size_t most = kMaxBackends;
  if (cost(most) > flows) {
    std::size_t least = 0;
    const auto first_too_many =
        std::ranges::find_if(ports_, [&](const Port& port) { return (least += cost(port, 1)) > flows; });
    const std::size_t fitting = first_too_many != ports_.end() ? first_too_many->index : served_ports_;
    while (served_ports_ > fitting) drop_last_port();
    const auto counts = std::views::iota(std::size_t{2}, kMaxBackends + 1);
    most = 1 + (std::ranges::partition_point(counts, [&](std::size_t each) { return cost(each) <= flows; }) -
                counts.begin());
  }
  for (Port& port : ports_) {
    for (std::vector<SocketAddress>* backends : {&port.backends.cluster, &port.backends.local}) {
      lacks_backends_ |= backends->size() > most;
      keep_subset(node_, *backends, most);
    }
  }
}

std::string ServicePlan::omissions() const {
  std::vector<std::string> parts;
  if (served_ports_ < service_.ports.size()) {
    parts.push_back(
        fmt::format("only the first {} of its {} ports are served", served_ports_, service_.ports.size()));
  }
  if (lacks_backends_) parts.emplace_back("each node uses a subset of its backends");
  if (lacks_sources_) parts.emplace_back("its loadBalancerSourceRanges admit nobody");
  return join(parts, ", and ");
}

}  // namespace ovenbird::network
