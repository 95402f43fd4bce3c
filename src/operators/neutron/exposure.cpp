#include <fmt/core.h>

#include "base/containers.hpp"
#include "operators/neutron/neutron.hpp"

// The API's Deployment, and all that stands in front of it.
namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kAutoscaled = "ovenbird.io/autoscaled";

std::int64_t fewest_replicas(const Document& spec) {
  const std::int64_t replicas = spec["deployment"]["replicas"].number(3);
  const Document scaling = spec["autoscaling"];
  return scaling["minReplicas"].number(std::min(replicas, scaling["maxReplicas"].number(replicas)));
}

// The autoscaler owns `replicas`, but simply omitting the field would reset it to 1.
json::object leave_count_to_autoscaler(Pass& pass, json::object content) {
  const Document live = pass.child(kDeployments, pass.name());
  if (live && live.annotation(kAutoscaled).empty())
    pass.share(kDeployments, live, with_spec({{"replicas", live["spec"]["replicas"].number(1)}}));
  object_at(content, "spec").erase("replicas");
  object_at(object_at(content, "metadata"), "annotations")[kAutoscaled] = "true";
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

json::array egress_rules(const Document& spec, const Inputs& inputs) {
  json::object dns = port_rule({53});
  array_at(dns, "ports").push_back({{"protocol", "UDP"}, {"port", 53}});
  const std::string keystone = spec["keystoneEndpoint"].text();
  std::vector<int> cache;
  for (const std::string& server : inputs.cache_servers) append(cache, ports_of(server, 11211));
  sort_unique(cache);
  json::array rules;
  rules.push_back(std::move(dns));
  for (const std::vector<int>& ports :
       {std::vector{static_cast<int>(spec["database"]["port"].number(3306))},
        ports_of(keystone, keystone.starts_with("https") ? 443 : 80), cache,
        ports_of(inputs.northbound + "," + inputs.southbound, 6641), inputs.bus.ports}) {
    if (!ports.empty()) rules.push_back(port_rule(ports));  // A rule without ports would open them all.
  }
  for (const Document& rule : spec["networkPolicy"]["additionalEgress"].items())
    rules.push_back(rule.value());
  return rules;
}

json::object utilization(const char* resource, const Document& percent) {
  json::object metric{{"name", resource}};
  metric["target"] = {{"type", "Utilization"}, {"averageUtilization", percent.number()}};
  return {{"type", "Resource"}, {"resource", std::move(metric)}};
}

json::object route_content(const Pass& pass, const Document& block) {
  const std::string path = block["path"].text();
  json::object match;
  match["path"] = {{"type", "PathPrefix"}, {"value", path.starts_with('/') ? path : "/" + path}};
  json::object rule;
  array_at(rule, "matches").push_back(std::move(match));
  array_at(rule, "backendRefs").push_back({{"name", pass.name()}, {"port", kApiPort}});
  json::object parent;
  for (const char* key : {"name", "namespace", "sectionName"})
    set_text(parent, key, block["parentRef"][key].text());
  json::object spec;
  array_at(spec, "parentRefs").push_back(std::move(parent));
  array_at(spec, "hostnames").push_back(block["hostname"].value());
  array_at(spec, "rules").push_back(std::move(rule));
  json::object content = with_spec(std::move(spec));
  copy_to(object_at(content, "metadata"), "annotations", block["annotations"]);
  return content;
}

}  // namespace

bool run_api(Pass& pass, const Inputs& inputs) {
  pass.step("DeploymentReady", "WaitingForDeployment");
  json::object service{{"type", "ClusterIP"}, {"selector", pass.selector(kApi)}};
  array_at(service, "ports")
      .push_back(
          {{"name", "neutron-api"}, {"port", kApiPort}, {"targetPort", kApiPort}, {"protocol", "TCP"}});
  pass.apply(kServices, pass.name(), kApi, with_spec(std::move(service)));

  json::object content = with_spec(api_deployment(pass, inputs));
  if (pass.spec()["autoscaling"]) content = leave_count_to_autoscaler(pass, std::move(content));
  const Document deployment = pass.apply(kDeployments, pass.name(), kApi, std::move(content));

  // A single pod that must stay available would block every drain.
  json::object budget;
  budget[fewest_replicas(pass.spec()) > 1 ? "minAvailable" : "maxUnavailable"] = 1;
  object_at(budget, "selector")["matchLabels"] = pass.selector(kApi);
  pass.apply(kBudgets, pass.name(), kApi, with_spec(std::move(budget)));

  if (deployment["status"]["availableReplicas"].number() > 0) {
    pass.status()["endpoint"] =
        fmt::format("http://{}.{}.svc.cluster.local:{}", pass.name(), pass.resource().name_space(), kApiPort);
  }
  return report_rollout(pass, deployment, "DeploymentReady", "WaitingForDeployment");
}

void apply_network_policy(Pass& pass, const Inputs& inputs, const Settings& settings) {
  pass.step("NetworkPolicyReady", "NetworkPolicyError");
  const Document spec = pass.spec();
  if (!spec["networkPolicy"]) {
    pass.remove(kube::kNetworkPolicies, pass.name());
    pass.holds("NetworkPolicyNotRequired", "The spec asks for no NetworkPolicy");
    return;
  }
  json::object ingress = port_rule({kApiPort});
  json::array& peers = array_at(ingress, "from");
  for (const Document& peer : spec["networkPolicy"]["ingress"].items()) peers.push_back(peer.value());
  if (spec["gateway"])
    peers.push_back(
        namespace_peer(spec["gateway"]["parentRef"]["namespace"].text(pass.resource().name_space())));
  peers.push_back(namespace_peer(settings.operator_namespace));

  json::object policy{{"policyTypes", json::array{"Ingress", "Egress"}},
                      {"egress", egress_rules(spec, inputs)}};
  object_at(policy, "podSelector")["matchLabels"] = pass.selector({});
  array_at(policy, "ingress").push_back(std::move(ingress));
  pass.apply(kube::kNetworkPolicies, pass.name(), {}, with_spec(std::move(policy)));
  pass.holds("NetworkPolicyReady", "The NetworkPolicy is applied");
}

void route_api(Pass& pass) {
  pass.step("HTTPRouteReady", "HTTPRouteNotAccepted");
  const Document block = pass.spec()["gateway"];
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
  const Document route = pass.apply(kRoutes, pass.name(), kApi, route_content(pass, block));
  const std::string gateway = block["parentRef"]["name"].text();
  pass.lacks("HTTPRouteNotAccepted", fmt::format("The Gateway {} has not answered yet", gateway));
  for (const Document& parent : route["status"]["parents"].items()) {
    const Document verdict = Document(json::object{{"status", parent.value()}}).condition("Accepted");
    const std::int64_t generation = route["metadata"]["generation"].number();
    if (!verdict || verdict["observedGeneration"].number(generation) != generation) continue;
    if (verdict["status"].text() == "True") {
      pass.holds("HTTPRouteAccepted", fmt::format("The Gateway {} has accepted the route", gateway));
      return;
    }
    pass.lacks("HTTPRouteNotAccepted", fmt::format("The Gateway {} says: {}", gateway,
                                                   verdict["message"].text(verdict["reason"].text())));
  }
}

void scale_api(Pass& pass) {
  pass.step("HPAReady", "HPAError");
  const Document block = pass.spec()["autoscaling"];
  if (!block) {
    pass.remove(kAutoscalers, pass.name());
    pass.holds("HPANotRequired", "The spec asks for no autoscaling");
    return;
  }
  json::object spec{{"minReplicas", fewest_replicas(pass.spec())},
                    {"maxReplicas", block["maxReplicas"].number()}};
  spec["scaleTargetRef"] = {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", pass.name()}};
  for (const auto& [resource, field] :
       {std::pair("cpu", "targetCPUUtilization"), std::pair("memory", "targetMemoryUtilization")}) {
    if (block[field]) array_at(spec, "metrics").push_back(utilization(resource, block[field]));
  }
  copy_to(spec, "behavior", block["behavior"]);
  pass.apply(kAutoscalers, pass.name(), kApi, with_spec(std::move(spec)));
  pass.holds("HPAReady", "The HorizontalPodAutoscaler is applied");
}

void check_api(Pass& pass) {
  pass.step("NeutronAPIReady", "HealthCheckFailed");
  if (pass.child(kDeployments, pass.name())["status"]["availableReplicas"].number() == 0) {
    pass.lacks("EndpointNotReady", "No pod of the API is ready");
    return;
  }
  const std::string url =
      fmt::format("http://{}.{}.svc:{}", pass.name(), pass.resource().name_space(), kApiPort);
  const Health health = pass.cluster().health(url);
  // After a restart, the condition keeps its last value until the first health check answers.
  const bool was_good = pass.resource().is("NeutronAPIReady");
  if (health.is_good() || (health.outcome == Health::Outcome::not_asked_yet && was_good)) {
    pass.holds("APIHealthy", url + " answers");
  } else if (health.outcome == Health::Outcome::answered) {
    pass.lacks("APIUnhealthy", fmt::format("{} answers with the status {}", url, health.status));
  } else if (health.outcome == Health::Outcome::silent) {
    pass.lacks("HealthCheckTimeout", url + " does not answer within 10 s");
  } else if (health.outcome == Health::Outcome::unreachable) {
    pass.lacks("ConnectionFailed", "The operator cannot connect to " + url);
  } else {
    pass.lacks("EndpointNotReady", url + " is being asked");
  }
}

}  // namespace ovenbird::operators::neutron
