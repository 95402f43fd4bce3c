#pragma once

#include <map>

#include "operators/ovn/central.hpp"

// OVNChassis.
namespace ovenbird::operators::ovn {

KindDefinition chassis_behaviour(const Settings& settings);

// What a chassis takes from its OVNCentral's status.
struct CentralLink {
  std::string northbound;
  std::string southbound;
  std::string controller_remote;  // The relay, if there is one.
  std::string client_secret;
};

// A node that is a chassis, or has been and is not yet cleared away.
struct ChassisNode {
  std::string name;
  std::string system_id;
  // The variables of its key in the ConfigMap.
  std::map<std::string, std::string> entry;
  std::string wanted_hash;
  std::string applied_hash;
  bool wants_gateway = false;
  bool holds_gateway = false;  // The Northbound database may still name it as one.
  bool evacuated = false;
  bool leaving = false;

  // The name of one of its Jobs.
  std::string job(const Pass& pass, std::string_view verb) const;
};

// The step that decides which nodes are chassis, and writes their ConfigMap.
std::vector<ChassisNode> render_nodes(Pass& pass, const Settings& settings, const CentralLink& central);
void store_nodes(Pass& pass, const std::vector<ChassisNode>& nodes);

// The children that run pods.
class ChassisPods {
 public:
  ChassisPods(Pass& pass, const Settings& settings, const CentralLink& central)
      : pass_(pass), settings_(settings), central_(central), image_(ovn_image(pass.resource(), settings)) {}

  static json::object scripts();
  json::object switch_set() const;
  json::object controller_set() const;
  // These are Jobs' specs.
  json::object apply_job(const ChassisNode& node) const;
  json::object database_job(const ChassisNode& node, const char* verb) const;

 private:
  Container node_step(const char* name) const;
  Container apply_step() const;
  Pod host_pod(const char* component) const;
  json::object daemon_set(Pod& pod) const;
  json::object job(Pod& pod, Container& step) const;

  Pass& pass_;
  const Settings& settings_;
  const CentralLink& central_;
  Image image_;
};

}  // namespace ovenbird::operators::ovn
