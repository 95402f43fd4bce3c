#pragma once

#include "operators/kit/document.hpp"

// The types that the specs of several kinds have, with their defaults filled in. A part that is Kubernetes'
// own, and goes into a child as it is, stays a Document.
namespace ovenbird::operators {

struct Image {
  std::string reference;
  std::string pull_policy;
  std::string tag;  // As the spec has it, even beside a digest.

  static Image read(const Document& block);
};

struct SecretKey {
  std::string name;
  std::string key;

  static SecretKey read(const Document& block, const char* default_key);
};

struct Placement {
  Document node_selector;
  Document tolerations;
  Document affinity;
  std::optional<std::string> priority_class;

  static Placement read(const Document& block);
};

struct VerticalAutoscaling {
  std::string update_mode;
  std::optional<std::int64_t> min_replicas;
  json::object min_allowed;
  json::object max_allowed;

  static VerticalAutoscaling read(const Document& block);
};

// The field verticalAutoscaling of a block.
std::optional<VerticalAutoscaling> vertical_autoscaling_in(const Document& block);

struct DeploymentSpec {
  std::int64_t replicas;
  Document resources;
  std::int64_t grace_seconds;
  std::optional<std::int64_t> pre_stop_seconds;
  json::object strategy;
  Document spread_constraints;
  Placement placement;
  std::optional<VerticalAutoscaling> vertical_autoscaling;

  static DeploymentSpec read(const Document& block);
};

struct JobsSpec {
  Document resources;
  Placement placement;

  // What the block leaves unset comes from a Deployment's placement.
  static JobsSpec read(const Document& block, const Placement& inherited);
};

// The status of a resource whose pods are a DaemonSet's.
struct DaemonStatus {
  std::string installed_image;
  std::optional<std::int64_t> desired;
  std::optional<std::int64_t> ready;

  static DaemonStatus read(const Document& status);
  json::object json() const;
};

}  // namespace ovenbird::operators
