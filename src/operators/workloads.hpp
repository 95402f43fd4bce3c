#pragma once

#include "operators/pods.hpp"

// The children that run pods, and what their statuses say.
namespace ovenbird::operators {

// A child's content that is only a spec.
json::object with_spec(json::object spec);

// The spec of a PersistentVolumeClaim, from a block with `size` and `storageClassName`.
json::object claim_spec(const Document& storage);

// The spec of a Deployment, from a Deployment block. It places and spreads the pod.
json::object deployment_spec(Pass& pass, const Document& block, Pod& pod);

// Sets the step's outcome from a Deployment, StatefulSet or DaemonSet as Pass::apply() returned it: whether
// all of its pods are of the present template, and ready.
bool report_rollout(Pass& pass, const Document& workload, std::string ready_reason,
                    std::string waiting_reason);

enum class JobState { running, succeeded, failed };

// Runs a Job once for each `purpose`. One that was made for another is replaced, though not while it is at
// work. One that has failed is run again after two minutes.
JobState run_job(Pass& pass, const std::string& name, std::string_view component, const std::string& purpose,
                 json::object spec);
// The Job's reason and message, and where to look.
std::string job_failure(const Document& job);
// Of a CronJob's runs, the last one that has ended.
Document newest_finished(const std::vector<Document>& jobs);

// For the fields that the schemas accept and the operators do not implement. The first is False, with a
// reason for the present step, if the resource is meant for another cluster.
bool targets_this_cluster(Pass& pass);
void report_vertical_autoscaling(Pass& pass, const std::vector<Document>& blocks);

}  // namespace ovenbird::operators
