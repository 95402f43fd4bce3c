#pragma once

#include "operators/ovn/settings.hpp"
#include "operators/workloads.hpp"

// OVNCentral. Each function below is one step of its pass.
namespace ovenbird::operators::ovn {

KindDefinition central_behaviour(const Settings& settings);

struct Database {
  const char* component;
  const char* field;  // Of the spec and of the status.
  const char* condition;
  const char* schema;
  int port;
  int raft_port;
  int first_node_port;

  int replicas(const Pass& pass) const { return static_cast<int>(pass.spec()[field]["replicas"].number(3)); }
  // Of its pod and of its Service.
  std::string member(const Pass& pass, int ordinal) const {
    return pass.name(component) + "-" + std::to_string(ordinal);
  }
};

inline constexpr Database kNorthbound{"nb", "northbound", "NorthboundReady", "OVN_Northbound", 6641,
                                      6643, 30641};
inline constexpr Database kSouthbound{"sb", "southbound", "SouthboundReady", "OVN_Southbound", 6642,
                                      6644, 30651};

inline constexpr const char* kRelay = "sb-relay";
inline constexpr const char* kTlsFolder = "/etc/ovn/tls";
inline constexpr const char* kCentralScripts = "/etc/ovn-central/bin";

inline Image ovn_image(const Document& resource, const Settings& settings) {
  return Image::from(resource["spec"]["image"], {settings.ovn_image, settings.pull_policy});
}

// False while a Secret that pods would mount is not complete.
bool reconcile_tls(Pass& pass, const Settings& settings);
// Returns the cluster IPs of its members' Services, with an empty one for each that has none yet.
std::vector<std::string> run_database(Pass& pass, const Database& database, const Image& image);
void schedule_backup(Pass& pass, const Settings& settings, const Image& image);

}  // namespace ovenbird::operators::ovn
