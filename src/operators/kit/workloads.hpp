#pragma once

#include "operators/kit/objects.hpp"
#include "operators/kit/pods.hpp"

// The children that run pods, and what their statuses say.
namespace ovenbird::operators {

// A child's content that is only a spec.
json::object with_spec(json::object spec);
void annotate(json::object& content, std::string_view key, std::string_view value);

// The spec of a Deployment. It places and spreads the pod.
json::object deployment_spec(Pass& pass, const DeploymentSpec& block, Pod& pod);

// The spec of a CronJob whose runs never overlap, and have an hour each.
json::object cron_job_spec(const Pass& pass, std::string_view component, const std::string& schedule,
                           bool is_suspended, int retries, Pod& pod);

std::vector<PodView> pods_of(Pass& pass, std::string_view component = {});

// Sets the step's outcome from a Deployment, StatefulSet or DaemonSet as Pass::apply() returned it: whether
// all of its pods are of the present template, and ready.
bool report_rollout(Pass& pass, const Document& workload, std::string ready_reason,
                    std::string waiting_reason);

// Applies a DaemonSet, and reports on it in the step and in `status`.
void run_daemon_set(Pass& pass, std::string_view component, json::object content, DaemonStatus& status);

enum class JobState { running, succeeded, failed };

// Runs a Job once for each `purpose`. One that was made for another is replaced, though not while it is at
// work. One that has failed is run again after two minutes.
JobState run_job(Pass& pass, const std::string& name, std::string_view component, const std::string& purpose,
                 json::object spec);
// The Job's reason and message, and where to look.
std::string job_failure(const Document& job);
// Of a CronJob's runs, the last one that has ended.
Document newest_finished(const std::vector<Document>& jobs);

}  // namespace ovenbird::operators
