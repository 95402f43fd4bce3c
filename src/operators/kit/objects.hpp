#pragma once

#include "operators/kit/document.hpp"

// What passes read of Kubernetes' own objects.
namespace ovenbird::operators {

struct PodView {
  Document object;
  std::string name;
  std::string component;
  std::string job;
  std::string node;
  std::string host_ip;
  std::string pod_ip;
  bool is_running;
  bool is_ready;
  bool is_ending;
  bool has_started;  // Its containers have passed their startup probes.
  bool cannot_pull_init_image;

  static PodView read(const Document& pod);
};

// Of a Deployment, a StatefulSet or a DaemonSet.
struct Rollout {
  std::int64_t wanted;
  std::int64_t ready;
  std::int64_t available;
  std::int64_t updated;
  std::int64_t total;
  bool is_on_delete;
  std::string failure;

  static Rollout read(const Document& workload);
};

// These take a workload, a Job, a CronJob or a pod.
std::string first_image_of(const Document& object);
std::vector<std::string> config_maps_of(const Document& object);

// For a Job or a pod.
bool has_ended(const Document& object);

}  // namespace ovenbird::operators
