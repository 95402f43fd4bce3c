#include "operators/kit/spec.hpp"

namespace ovenbird::operators {
namespace {

// Always spelt out: a rollingUpdate that the server had defaulted would stand in the way of Recreate.
json::object deployment_strategy(const Document& given) {
  json::object strategy = given.object();
  strategy["type"] = given["type"].text("RollingUpdate");
  if (strategy["type"] == "RollingUpdate") {
    json::object& rolling = object_at(strategy, "rollingUpdate");
    rolling.emplace("maxSurge", 1);
    rolling.emplace("maxUnavailable", 0);
  }
  return strategy;
}

}  // namespace

Image Image::read(const Document& block) {
  const std::string digest = block["digest"].text();
  const std::string tag = block["tag"].text();
  return {block["repository"].text() + (digest.empty() ? ":" + tag : "@" + digest),
          block["pullPolicy"].text(digest.empty() ? "Always" : "IfNotPresent"), tag};
}

SecretKey SecretKey::read(const Document& block, const char* default_key) {
  return {block["name"].text(), block["key"].text(default_key)};
}

Placement Placement::read(const Document& block) {
  const Document priority = block["priorityClassName"];
  return {block["nodeSelector"], block["tolerations"], block["affinity"],
          priority ? std::optional(priority.text()) : std::nullopt};
}

VerticalAutoscaling VerticalAutoscaling::read(const Document& block) {
  return {block["updateMode"].text(), block["minReplicas"].optional_number(), block["minAllowed"].object(),
          block["maxAllowed"].object()};
}

std::optional<VerticalAutoscaling> vertical_autoscaling_in(const Document& block) {
  return read_optional<VerticalAutoscaling>(block["verticalAutoscaling"]);
}

DeploymentSpec DeploymentSpec::read(const Document& block) {
  return {.replicas = block["replicas"].number(3),
          .resources = block["resources"],
          .grace_seconds = block["terminationGracePeriodSeconds"].number(30),
          .pre_stop_seconds = block["preStopSleepSeconds"].optional_number(),
          .strategy = deployment_strategy(block["strategy"]),
          .spread_constraints = block["topologySpreadConstraints"],
          .placement = Placement::read(block),
          .vertical_autoscaling = vertical_autoscaling_in(block)};
}

JobsSpec JobsSpec::read(const Document& block, const Placement& inherited) {
  const Placement own = Placement::read(block);
  // Rules about other pods are written for the Deployment's replicas, and could keep a Job off every node.
  const Document nodes = inherited.affinity["nodeAffinity"];
  const Document affinity = nodes ? Document(json::object{{"nodeAffinity", nodes.value()}}) : Document();
  return {
      block["resources"],
      {own.node_selector.otherwise(inherited.node_selector), own.tolerations.otherwise(inherited.tolerations),
       own.affinity.otherwise(affinity), own.priority_class ? own.priority_class : inherited.priority_class}};
}

DaemonStatus DaemonStatus::read(const Document& status) {
  return {status["installedImage"].text(), status["desiredNumberScheduled"].optional_number(),
          status["numberReady"].optional_number()};
}

json::object DaemonStatus::json() const {
  json::object out;
  set_text(out, "installedImage", installed_image);
  set_optional(out, "desiredNumberScheduled", desired);
  set_optional(out, "numberReady", ready);
  return out;
}

}  // namespace ovenbird::operators
