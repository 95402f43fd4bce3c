#include "base/containers.hpp"
#include "operators/neutron/neutron.hpp"

// The API's Deployment, and all that stands in front of it.
namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kAutoscaled = "ovenbird.io/autoscaled";

// By default one pod stays available, unless that would block every drain.
json::object disruption_budget(const Neutron& neutron) {
  const NeutronSpec& spec = neutron.spec;
  const std::int64_t fewest = spec.autoscaling ? spec.autoscaling->min_replicas : spec.api.replicas;
  json::object budget = spec.disruption_budget.object();
  if (budget.empty()) budget[fewest > 1 ? "minAvailable" : "maxUnavailable"] = 1;
  object_at(budget, "selector")["matchLabels"] = neutron.pass.selector(kApi);
  return budget;
}

// The autoscaler owns `replicas`, but simply omitting the field would reset it to 1.
json::object leave_count_to_autoscaler(Pass& pass, json::object content) {
  const Document live = pass.child(kDeployments, pass.name());
  if (live && live.annotation(kAutoscaled).empty())
    pass.share(kDeployments, live, with_spec({{"replicas", Rollout::read(live).wanted}}));
  object_at(content, "spec").erase("replicas");
  annotate(content, kAutoscaled, "true");
  return content;
}

json::object port_rule(const std::vector<int>& ports) {
  json::object rule;
  for (const int port : ports) array_at(rule, "ports").push_back({{"protocol", "TCP"}, {"port", port}});
  return rule;
}

json::object namespace_peer(const std::string& name) {
  json::object peer;
  object_at(object_at(peer, "namespaceSelector"), "matchLabels")["kubernetes.io/metadata.name"] = name;
  return peer;
}

json::array egress_rules(const Neutron& neutron) {
  const NeutronSpec& spec = neutron.spec;
  json::object dns = port_rule({53});
  array_at(dns, "ports").push_back({{"protocol", "UDP"}, {"port", 53}});
  const std::string& keystone = spec.keystone;
  std::vector<int> cache;
  for (const std::string& server : neutron.cache_servers) append(cache, ports_of(server, 11211));
  sort_unique(cache);
  // The pods may still use another database than the spec's.
  const std::vector<int> database =
      ports_of(fmt::format(":{},{}", spec.database.port, neutron.stored.synced_database),
               static_cast<int>(spec.database.port));
  json::array rules;
  rules.push_back(std::move(dns));
  for (const std::vector<int>& ports :
       {database, ports_of(keystone, keystone.starts_with("https") ? 443 : 80), cache,
        ports_of(neutron.northbound + "," + neutron.southbound, 6641), neutron.bus.ports}) {
    if (!ports.empty()) rules.push_back(port_rule(ports));  // A rule without ports would open them all.
  }
  for (const Document& rule : spec.network_policy->egress_rules) rules.push_back(rule.value());
  return rules;
}

json::object utilization(const std::string& resource, std::int64_t percent) {
  json::object metric{{"name", resource}};
  metric["target"] = {{"type", "Utilization"}, {"averageUtilization", percent}};
  return {{"type", "Resource"}, {"resource", std::move(metric)}};
}

json::object route_content(const Pass& pass, const GatewaySpec& block) {
  json::object match;
  match["path"] = {{"type", "PathPrefix"}, {"value", block.path}};
  json::object rule;
  array_at(rule, "matches").push_back(std::move(match));
  array_at(rule, "backendRefs").push_back({{"name", pass.name()}, {"port", kApiPort}});
  json::object parent{{"name", block.name}};
  set_text(parent, "namespace", block.name_space);
  set_text(parent, "sectionName", block.section);
  json::object spec;
  array_at(spec, "parentRefs").push_back(std::move(parent));
  array_at(spec, "hostnames").emplace_back(block.hostname);
  array_at(spec, "rules").push_back(std::move(rule));
  json::object content = with_spec(std::move(spec));
  copy_to(object_at(content, "metadata"), "annotations", block.annotations);
  return content;
}

// The Accepted conditions that Gateways have given the route as it is now.
std::vector<Document> verdicts_on(const Document& route) {
  std::vector<Document> verdicts;
  for (const Document& parent : route["status"]["parents"].items()) {
    const Document verdict = Document(json::object{{"status", parent.value()}}).condition("Accepted");
    if (verdict && verdict["observedGeneration"].number(route.generation()) == route.generation())
      verdicts.push_back(verdict);
  }
  return verdicts;
}

}  // namespace

bool run_api(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  pass.step("DeploymentReady", "WaitingForDeployment");
  json::object service{{"type", "ClusterIP"}, {"selector", pass.selector(kApi)}};
  array_at(service, "ports")
      .push_back(
          {{"name", "neutron-api"}, {"port", kApiPort}, {"targetPort", kApiPort}, {"protocol", "TCP"}});
  pass.apply(kServices, pass.name(), kApi, with_spec(std::move(service)));

  json::object content = with_spec(api_deployment(neutron));
  if (neutron.spec.autoscaling) content = leave_count_to_autoscaler(pass, std::move(content));
  const Document deployment = pass.apply(kDeployments, pass.name(), kApi, std::move(content));
  pass.apply(kBudgets, pass.name(), kApi, with_spec(disruption_budget(neutron)));

  if (Rollout::read(deployment).available > 0) {
    neutron.status.endpoint =
        fmt::format("http://{}.{}.svc.cluster.local:{}", pass.name(), pass.name_space(), kApiPort);
  }
  return report_rollout(pass, deployment, "DeploymentReady", "WaitingForDeployment");
}

void apply_network_policy(const Neutron& neutron, const Settings& settings) {
  Pass& pass = neutron.pass;
  const NeutronSpec& spec = neutron.spec;
  if (!spec.network_policy) {
    pass.remove(kube::kNetworkPolicies, pass.name());
    pass.holds("NetworkPolicyNotRequired", "The spec asks for no NetworkPolicy");
    return;
  }
  json::object ingress = port_rule({kApiPort});
  json::array& peers = array_at(ingress, "from");
  for (const Document& peer : spec.network_policy->ingress_peers) peers.push_back(peer.value());
  if (spec.gateway)
    peers.push_back(
        namespace_peer(spec.gateway->name_space.empty() ? pass.name_space() : spec.gateway->name_space));
  if (pass.owner().target.empty()) peers.push_back(namespace_peer(settings.operator_namespace));

  json::object policy{{"policyTypes", json::array{"Ingress", "Egress"}}, {"egress", egress_rules(neutron)}};
  object_at(policy, "podSelector")["matchLabels"] = pass.selector({});
  array_at(policy, "ingress").push_back(std::move(ingress));
  pass.apply(kube::kNetworkPolicies, pass.name(), {}, with_spec(std::move(policy)));
  pass.holds("NetworkPolicyReady", "The NetworkPolicy is applied");
}

void route_api(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  const std::optional<GatewaySpec>& block = neutron.spec.gateway;
  const bool is_installed = pass.is_installed(kRoutes);
  if (!block) {
    if (is_installed) pass.remove(kRoutes, pass.name());
    pass.holds("HTTPRouteNotRequired", "The spec asks for no route");
    return;
  }
  if (!is_installed) {
    pass.lacks("GatewayAPINotInstalled",
               "The kind HTTPRoute is missing: install the Gateway API, or remove spec.gateway");
    return;
  }
  const Document route = pass.apply(kRoutes, pass.name(), kApi, route_content(pass, *block));
  const std::string& gateway = block->name;
  pass.lacks("HTTPRouteNotAccepted", fmt::format("The Gateway {} has not answered yet", gateway));
  for (const Document& verdict : verdicts_on(route)) {
    if (verdict["status"].text() == "True") {
      pass.holds("HTTPRouteAccepted", fmt::format("The Gateway {} has accepted the route", gateway));
      return;
    }
    pass.lacks("HTTPRouteNotAccepted", fmt::format("The Gateway {} says: {}", gateway,
                                                   verdict["message"].text(verdict["reason"].text())));
  }
}

void scale_api(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  const std::optional<AutoscalingSpec>& block = neutron.spec.autoscaling;
  if (!block) {
    pass.remove(kAutoscalers, pass.name());
    pass.holds("HPANotRequired", "The spec asks for no autoscaling");
    return;
  }
  json::object spec{{"minReplicas", block->min_replicas}, {"maxReplicas", block->max_replicas}};
  spec["scaleTargetRef"] = {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", pass.name()}};
  for (const auto& [resource, percent] : block->utilization)
    array_at(spec, "metrics").push_back(utilization(resource, percent));
  copy_to(spec, "behavior", block->behavior);
  pass.apply(kAutoscalers, pass.name(), kApi, with_spec(std::move(spec)));
  pass.holds("HPAReady", "The HorizontalPodAutoscaler is applied");
}

void check_api(Pass& pass) {
  pass.step("NeutronAPIReady", "HealthCheckFailed");
  if (Rollout::read(pass.child(kDeployments, pass.name())).available == 0) {
    pass.lacks("EndpointNotReady", "No pod of the API is ready");
    return;
  }
  const std::string url = fmt::format("http://{}.{}.svc:{}", pass.name(), pass.name_space(), kApiPort);
  const Answer health =
      pass.cluster().ask({&kServices, {pass.name_space(), pass.name()}, kApiPort, url}, 30s);
  // After a restart, the condition keeps its last value until the first health check answers.
  const bool was_good = pass.resource().is("NeutronAPIReady");
  const bool is_by_proxy = !pass.owner().target.empty();
  if (health.is_good() || (health.outcome == Answer::Outcome::not_asked_yet && was_good)) {
    pass.holds("APIHealthy", url + " answers");
  } else if (health.outcome == Answer::Outcome::answered) {
    pass.lacks("APIUnhealthy", fmt::format("{} answers with the status {}{}", url, health.status,
                                           is_by_proxy ? ": " + health.text : ""));
  } else if (health.outcome == Answer::Outcome::silent) {
    pass.lacks("HealthCheckTimeout", url + " does not answer within 10 s");
  } else if (health.outcome == Answer::Outcome::unreachable) {
    pass.lacks("ConnectionFailed", "The operator cannot connect to " + url);
  } else {
    pass.lacks("EndpointNotReady", url + " is being asked");
  }
}

}  // namespace ovenbird::operators::neutron
