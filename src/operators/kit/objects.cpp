#include "operators/kit/objects.hpp"

#include "base/containers.hpp"
#include "operators/kit/kinds.hpp"

namespace ovenbird::operators {
namespace {

Document pod_spec_of(const Document& object) {
  const Document holder = object["spec"]["jobTemplate"].otherwise(object);
  return holder["spec"]["template"].otherwise(holder)["spec"];
}

bool cannot_pull(const Document& container) {
  const std::string reason = container["state"]["waiting"]["reason"].text();
  return reason.starts_with("ErrImage") || reason == "ImagePullBackOff";
}

}  // namespace

PodView PodView::read(const Document& pod) {
  const Document status = pod["status"];
  const std::vector<Document> containers = status["containerStatuses"].items();
  return {
      .object = pod,
      .name = pod.name(),
      .component = pod.label(kComponentLabel),
      .job = pod.label("job-name"),
      .node = pod["spec"]["nodeName"].text(),
      .host_ip = status["hostIP"].text(),
      .pod_ip = status["podIP"].text(),
      .is_running = status["phase"].text() == "Running",
      .is_ready = pod.is("Ready"),
      .is_ending = pod.is_ending(),
      .has_started =
          !containers.empty() &&
          std::ranges::all_of(containers, [](const Document& each) { return each["started"].flag(); }),
      .cannot_pull_init_image = std::ranges::any_of(status["initContainerStatuses"].items(), cannot_pull)};
}

Rollout Rollout::read(const Document& workload) {
  const Document status = workload["status"];
  const bool per_node = static_cast<bool>(status["desiredNumberScheduled"]);
  const auto wanted = (per_node ? status["desiredNumberScheduled"] : workload["spec"]["replicas"]).number();
  return {.wanted = wanted,
          .ready = status[per_node ? "numberReady" : "readyReplicas"].number(),
          .available = status[per_node ? "numberReady" : "availableReplicas"].number(),
          .updated = status[per_node ? "updatedNumberScheduled" : "updatedReplicas"].number(),
          .total = per_node ? wanted : status["replicas"].number(),
          .is_on_delete = workload["spec"]["updateStrategy"]["type"].text() == "OnDelete",
          .failure = workload.message_of("ReplicaFailure")};
}

std::string first_image_of(const Document& object) {
  const std::vector<Document> containers = pod_spec_of(object)["containers"].items();
  return containers.empty() ? "" : containers[0]["image"].text();
}

std::vector<std::string> config_maps_of(const Document& object) {
  return transformed(pod_spec_of(object)["volumes"].items(),
                     [](const Document& volume) { return volume["configMap"]["name"].text(); });
}

bool has_ended(const Document& object) {
  const std::string phase = object["status"]["phase"].text();
  return phase == "Succeeded" || phase == "Failed" || object.is("Complete") || object.is("Failed");
}

}  // namespace ovenbird::operators
