#pragma once

#include "operators/kit/spec.hpp"

// The spec and the status of an OVNChassis.
namespace ovenbird::operators::ovn {

using Labels = std::map<std::string, std::string>;

struct ChassisSpec {
  std::optional<Image> image;
  std::string central;
  Labels node_labels;
  std::optional<Labels> gateway_labels;
  Placement placement;
  std::string bridge_mappings;  // As OVN spells them.
  std::string encap_type;
  bool updates_on_delete;
  Document max_unavailable;
  std::int64_t remote_probe_interval_ms;
  Document switch_resources;
  std::int64_t revalidator_threads;
  Document controller_resources;
  JobsSpec jobs;
  bool has_fabric;
  std::optional<VerticalAutoscaling> vertical_autoscaling;

  static ChassisSpec read(const Document& spec);
};

struct NodeStatus {
  std::string name;
  std::string system_id;
  std::string config_hash;  // Of the settings that it has.
  bool is_gateway = false;  // The Northbound database may still name it as one.
  bool is_evacuated = false;
  bool is_leaving = false;
  bool shares_switch = false;

  static NodeStatus read(const Document& item);
  json::object json() const;
};

struct ChassisStatus {
  DaemonStatus controllers;
  std::string client_secret;
  std::string kept_image;
  std::vector<NodeStatus> nodes;

  static ChassisStatus read(const Document& status);
  json::object json() const;
};

}  // namespace ovenbird::operators::ovn
