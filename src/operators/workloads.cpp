#include "operators/workloads.hpp"

#include <fmt/core.h>

namespace ovenbird::operators {
namespace {

// How long a failed Job and its log stay.
constexpr std::chrono::minutes kRetryJobAfter{2};

bool has_running_pod(Pass& pass, const Document& job) {
  return std::ranges::any_of(pass.children(kPods), [&](const Document& pod) {
    return pod.label("job-name") == job.name() && pod["status"]["phase"].text() == "Running";
  });
}

bool has_ended(const Document& job) { return job.is("Complete") || job.is("Failed"); }

}  // namespace

json::object with_spec(json::object spec) { return {{"spec", std::move(spec)}}; }

json::object claim_spec(const Document& storage) {
  json::object spec;
  array_at(spec, "accessModes").emplace_back("ReadWriteOnce");
  object_at(object_at(spec, "resources"), "requests")["storage"] = storage["size"].text("1Gi");
  copy_to(spec, "storageClassName", storage["storageClassName"]);
  return spec;
}

json::object deployment_spec(Pass& pass, const Document& block, Pod& pod) {
  pod.place(pass, block).spread(block["topologySpreadConstraints"]);
  pod.spec["terminationGracePeriodSeconds"] = block["terminationGracePeriodSeconds"].number(30);
  json::object spec{{"replicas", block["replicas"].number(3)},
                    {"selector", pod.selector()},
                    {"template", pod.pod_template()}};
  spec["paused"] = false;
  // Always spelt out: a rollingUpdate that the server had defaulted would stand in the way of Recreate.
  json::object strategy = block["strategy"].object();
  strategy["type"] = block["strategy"]["type"].text("RollingUpdate");
  if (strategy["type"] == "RollingUpdate") {
    json::object& rolling = object_at(strategy, "rollingUpdate");
    rolling.emplace("maxSurge", 1);
    rolling.emplace("maxUnavailable", 0);
  }
  spec["strategy"] = std::move(strategy);
  return spec;
}

bool report_rollout(Pass& pass, const Document& workload, std::string ready_reason,
                    std::string waiting_reason) {
  if (!workload.is_observed()) return pass.lacks(std::move(waiting_reason), "The rollout is about to begin");
  const Document status = workload["status"];
  const bool per_node = static_cast<bool>(status["desiredNumberScheduled"]);
  const auto wanted = (per_node ? status["desiredNumberScheduled"] : workload["spec"]["replicas"]).number();
  const auto ready = status[per_node ? "numberReady" : "availableReplicas"].number();
  const auto updated = status[per_node ? "updatedNumberScheduled" : "updatedReplicas"].number();
  const auto total = per_node ? wanted : status["replicas"].number();
  std::string message = fmt::format("{} has {} of {} pods ready", workload.name(), ready, wanted);
  if (updated < total) message += fmt::format(", and {} to replace", total - updated);
  // With OnDelete it is the user who replaces pods, at a time of their choosing.
  const bool current = updated == wanted || workload["spec"]["updateStrategy"]["type"].text() == "OnDelete";
  if (ready == wanted && total == wanted && current) return pass.holds(std::move(ready_reason), message);
  for (const Document& condition : status["conditions"].items()) {
    if (condition["type"].text() == "ReplicaFailure") message += ": " + condition["message"].text();
  }
  return pass.lacks(std::move(waiting_reason), message);
}

JobState run_job(Pass& pass, const std::string& name, std::string_view component, const std::string& purpose,
                 json::object spec) {
  const Document job = pass.child(kJobs, name);
  // A Job's template cannot change, so one that is there is never applied again.
  if (!job) {
    json::object content = with_spec(std::move(spec));
    object_at(object_at(content, "metadata"), "annotations")[kJobHash] = purpose;
    pass.apply(kJobs, name, component, std::move(content));
  }
  const bool is_leftover = job.controller() && job.controller()["uid"].text() != pass.resource().uid();
  if (!job || job.is_ending() || is_leftover) return JobState::running;
  if (job.annotation(kJobHash) != purpose) {
    // One that cannot start, as with a mistyped image, would never end by itself.
    if (has_ended(job) || !has_running_pod(pass, job)) pass.remove(kJobs, name);
    return JobState::running;
  }
  if (!job.is("Failed")) return job.is("Complete") ? JobState::succeeded : JobState::running;
  const Timestamp retry =
      parse_timestamp(job.condition("Failed")["lastTransitionTime"].text()).value_or(pass.now()) +
      kRetryJobAfter;
  if (retry <= pass.now()) {
    pass.remove(kJobs, name);
  } else {
    pass.again_at(retry);
  }
  return JobState::failed;
}

std::string job_failure(const Document& job) {
  return fmt::format("Job {0} failed ({1}); see kubectl logs -n {2} job/{0} --all-containers", job.name(),
                     job.condition("Failed")["reason"].text(), job.name_space());
}

Document newest_finished(const std::vector<Document>& jobs) {
  Document newest;
  const auto began = [](const Document& job) { return job["metadata"]["creationTimestamp"].text(); };
  for (const Document& job : jobs) {
    if (has_ended(job) && began(job) >= began(newest)) newest = job;
  }
  return newest;
}

bool targets_this_cluster(Pass& pass) {
  return !pass.spec()["targetClusterRef"] ||
         pass.lacks(
             "TargetClusterUnavailable",
             "spec.targetClusterRef is not supported; create the resource in the target cluster itself");
}

void report_vertical_autoscaling(Pass& pass, const std::vector<Document>& blocks) {
  pass.step("VPAReady", "VPAError");
  if (std::ranges::any_of(
          blocks, [](const Document& block) { return static_cast<bool>(block["verticalAutoscaling"]); })) {
    pass.lacks("VPANotSupported", "verticalAutoscaling is not supported; remove it, and set resources");
  } else {
    pass.holds("VPANotRequired", "No vertical autoscaling is asked for");
  }
}

}  // namespace ovenbird::operators
