#include "network/services/services.hpp"

namespace ovenbird::network {

Services::Services(Model& model, ClusterPods& /*pods*/)
    : model_(model),
      services_(model.engine, {"services", &kube::kServices, "!service.kubernetes.io/service-proxy-name"}),
      slices_(model.engine, {"endpointslices", &kube::kEndpointSlices, "!service.kubernetes.io/headless"}),
      slices_by_service_(model.engine, slices_,
                         [](const EndpointSlice& slice) { return std::vector{slice.service_key()}; }),
      budget_(model.engine, model.config.limits.namespace_services()) {
  model.report_ignored(services_, kube::kServices);
  // Costs come first, so that no row is made for what is past a limit.
  const auto ask_for_service = [this](const kube::Key& key, Inputs& in) {
    const Service* service = services_.find(in, key);
    if (service == nullptr) return budget_.ask({key}, {});
    budget_.ask({key}, ServicePlan(model_.node(in), *service, slices_by_service_.find(in, key)).demand());
  };
  const auto ask_for_pod = [this](const kube::Key& key, Inputs& in) {
    budget_.ask({key, true}, host_port_demand(key, in));
  };
  model.engine.add(Phase::derive, ask_for_service).for_each(services_);
  model.engine.add(Phase::derive, ask_for_pod).for_each(model.allocations);

  model.northbound(kPodOwner).translate(std::bind_front(&Services::translate_host_ports, this));
  model.northbound(kServiceOwner)
      .for_each(services_)
      .translate(std::bind_front(&Services::translate_service, this));

  model.engine.add(Phase::translate, [this](const kube::Key&, Inputs& in) {
    udp_paths_.take_over(earlier_udp_paths_.get(in), model_.sinks.flush_conntrack);
    earlier_udp_paths_.set({});
  });
}

std::vector<IpAddress> Services::cluster_dns() const {
  if (!model_.config.cluster_dns.empty()) return model_.config.cluster_dns;
  std::vector<IpAddress> addresses;
  for (const auto& [key, service] : services_.peek_namespace("kube-system")) {
    const auto is_dns = [](const ServicePort& port) {
      return port.port == 53 && port.protocol == Protocol::udp;
    };
    if (std::ranges::any_of(service.ports, is_dns)) append(addresses, service.cluster_ips);
  }
  return addresses;
}

FlowDemand Services::host_port_demand(const kube::Key& key, Inputs& in) const {
  const Pod* pod = model_.pods.find(in, key);
  if (pod == nullptr || !pod->needs_port || model_.allocations.find(in, Attachment::primary(key)) == nullptr)
    return {};
  const std::size_t flows =
      std::min(pod->host_ports.size() * host_port_flows(model_.node(in)), model_.config.limits.object);
  return {flows, flows};
}

void Services::translate_host_ports(const kube::Key& key, Inputs& in, Outputs& out) {
  std::vector<Vip> vips;
  if (const FlowDemand demand = host_port_demand(key, in); demand.full > 0) {
    const Pod& pod = *model_.pods.find(in, key);
    const std::size_t* reduced = budget_.reduced_to(in, {key, true});
    const std::size_t served =
        (reduced != nullptr ? *reduced : demand.full) / host_port_flows(model_.node(in));
    vips = add_host_ports(model_.node(in), std::span(pod.host_ports).first(served),
                          model_.allocations.find(in, Attachment::primary(key))->assigned, out.host);
    if (served < pod.host_ports.size()) {
      model_.sinks.warn(
          pod.reference(), "LimitExceeded",
          fmt::format("only the first {} of its {} host ports are served; see docs/reference/limits.md",
                      served, pod.host_ports.size()));
    }
  }
  balance("HostPort_" + key.str(), vips, 0, in, out);
}

void Services::translate_service(const kube::Key& key, Inputs& in, Outputs& out) {
  const Service* service = services_.find(in, key);
  if (service == nullptr) return balance({}, {}, 0, in, out);
  const LocalNode& node = model_.node(in);
  const std::vector<const EndpointSlice*> slices = slices_by_service_.find(in, key);
  ServicePlan plan(node, *service, slices);
  const std::size_t* reduced = budget_.reduced_to(in, {key});
  plan.shrink_to(reduced != nullptr ? *reduced : plan.demand().full);
  balance("Service_" + key.str(), add_service(node, *service, plan, out.rows, out.host),
          service->affinity_seconds, in, out);
  if (service->health_check_port != 0)
    out.host.health_check = {service->health_check_port, key, count_local_endpoints(node, slices)};

  if (!service->problem.empty() && model_.is_reporter(in))
    model_.sinks.warn(service->reference(), "AddressSkipped", service->problem);
  if (const std::string omissions = plan.omissions(); !omissions.empty() && model_.is_reporter(in)) {
    model_.sinks.warn(service->reference(), "LimitExceeded",
                      fmt::format("{} past what a node carries, so {}; see docs/reference/limits.md",
                                  reduced != nullptr ? "its namespace's Services are" : "it is", omissions));
  }
}

void Services::balance(const std::string& name, const std::vector<Vip>& vips, int affinity_seconds,
                       Inputs& in, Outputs& out) {
  const LocalNode& node = model_.node(in);
  udp_paths_.set(node, out.rows.owner, add_load_balancers(node, name, vips, affinity_seconds, out.rows),
                 [this](const host::FlowPattern& stale) {
                   if (!model_.is_first_translation()) model_.sinks.flush_conntrack(stale);
                 });
}

}  // namespace ovenbird::network
