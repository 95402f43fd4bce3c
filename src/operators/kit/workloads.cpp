#include "operators/kit/workloads.hpp"

#include <fmt/core.h>

#include "base/containers.hpp"

namespace ovenbird::operators {
namespace {

// How long a failed Job and its log stay.
constexpr std::chrono::minutes kRetryJobAfter{2};

// The pods of CobaltCore's Jobs have no labels, so only the Job's own count shows those.
bool is_at_work(Pass& pass, const Document& job) {
  return job["status"]["ready"].number() > 0 || std::ranges::any_of(pods_of(pass), [&](const PodView& pod) {
           return pod.job == job.name() && pod.is_running;
         });
}

}  // namespace

json::object with_spec(json::object spec) { return {{"spec", std::move(spec)}}; }

void annotate(json::object& content, std::string_view key, std::string_view value) {
  object_at(object_at(content, "metadata"), "annotations")[key] = value;
}

json::object deployment_spec(Pass& pass, const DeploymentSpec& block, Pod& pod) {
  pod.place(pass, block.placement).spread(block.spread_constraints);
  pod.spec["terminationGracePeriodSeconds"] = block.grace_seconds;
  return {{"replicas", block.replicas},
          {"selector", pod.selector()},
          {"template", pod.pod_template()},
          {"paused", false},
          {"strategy", block.strategy}};
}

json::object cron_job_spec(const Pass& pass, std::string_view component, const std::string& schedule,
                           bool is_suspended, int retries, Pod& pod) {
  pod.spec["restartPolicy"] = "Never";
  json::object run = with_spec(
      {{"backoffLimit", retries}, {"activeDeadlineSeconds", 3600}, {"template", pod.pod_template()}});
  object_at(run, "metadata")["labels"] = pass.labels(component);
  return {{"schedule", schedule},
          {"suspend", is_suspended},
          {"concurrencyPolicy", "Forbid"},
          {"jobTemplate", std::move(run)}};
}

std::vector<PodView> pods_of(Pass& pass, std::string_view component) {
  return transformed(pass.children(kPods, component), PodView::read);
}

bool report_rollout(Pass& pass, const Document& workload, std::string ready_reason,
                    std::string waiting_reason) {
  if (!workload.is_observed()) return pass.lacks(std::move(waiting_reason), "The rollout is about to begin");
  const Rollout pods = Rollout::read(workload);
  std::string message =
      fmt::format("{} has {} of {} pods ready", workload.name(), pods.available, pods.wanted);
  if (pods.updated < pods.total) message += fmt::format(", and {} to replace", pods.total - pods.updated);
  // With OnDelete it is the user who replaces pods, at a time of their choosing.
  const bool current = pods.updated == pods.wanted || pods.is_on_delete;
  if (pods.available == pods.wanted && pods.total == pods.wanted && current)
    return pass.holds(std::move(ready_reason), message);
  return pass.lacks(std::move(waiting_reason),
                    pods.failure.empty() ? message : message + ": " + pods.failure);
}

void run_daemon_set(Pass& pass, std::string_view component, json::object content, DaemonStatus& status) {
  const Document set = pass.apply(kDaemonSets, pass.name(component), component, std::move(content));
  const Rollout pods = Rollout::read(pass.child(kDaemonSets, pass.name(component)));
  status.desired = pods.wanted;
  status.ready = pods.ready;
  if (report_rollout(pass, set, "DaemonSetReady", "DaemonSetProgressing") && pods.updated == pods.wanted)
    status.installed_image = first_image_of(set);
}

JobState run_job(Pass& pass, const std::string& name, std::string_view component, const std::string& purpose,
                 json::object spec) {
  const Document job = pass.child(kJobs, name);
  // A Job's template cannot change, so one that is there is never applied again.
  if (!job) {
    json::object content = with_spec(std::move(spec));
    annotate(content, kJobHash, purpose);
    pass.apply(kJobs, name, component, std::move(content));
  }
  const bool is_leftover = job.controller() && !pass.owner().owns(job);
  if (!job || job.is_ending() || is_leftover) return JobState::running;
  if (job.annotation(kJobHash) != purpose) {
    // One that cannot start, as with a mistyped image, would never end by itself.
    if (has_ended(job) || !is_at_work(pass, job)) pass.remove(kJobs, name);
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
  for (const Document& job : jobs) {
    if (has_ended(job) && job.created_at() >= newest.created_at()) newest = job;
  }
  return newest;
}

}  // namespace ovenbird::operators
