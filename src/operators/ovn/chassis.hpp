#pragma once

#include <map>

#include "operators/kit/workloads.hpp"
#include "operators/ovn/api/chassis.hpp"
#include "operators/ovn/api/client.hpp"
#include "operators/ovn/settings.hpp"

// OVNChassis.
namespace ovenbird::operators::ovn {

KindDefinition chassis_behaviour(const Settings& settings);

// One pass over it, once its central is known.
struct Chassis {
  Pass& pass;
  const Settings& settings;
  const ChassisSpec& spec;
  ChassisStatus& status;
  CentralLink central;
  Image image;
  std::string scripts;  // The ConfigMap.
};

// A node that is a chassis, or has been and is not yet cleared away.
struct ChassisNode : NodeStatus {
  // The variables of its key in the ConfigMap.
  std::map<std::string, std::string> entry;
  std::string wanted_hash;
  bool wants_gateway = false;

  // The name of one of its Jobs.
  std::string job(const Pass& pass, std::string_view verb) const;
};

// chassis_nodes.cpp: the step that decides which nodes are chassis, and writes their ConfigMap.
std::vector<ChassisNode> render_nodes(Chassis& chassis);

// chassis_pods.cpp: the children that run pods. The last two are Jobs' specs.
std::string store_chassis_scripts(Pass& pass);
json::object switch_set(const Chassis& chassis);
json::object controller_set(const Chassis& chassis);
json::object apply_job(const Chassis& chassis, const ChassisNode& node);
json::object database_job(const Chassis& chassis, const ChassisNode& node, const char* verb);

}  // namespace ovenbird::operators::ovn
