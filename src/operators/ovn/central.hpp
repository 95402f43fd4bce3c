#pragma once

#include "operators/kit/workloads.hpp"
#include "operators/ovn/api/central.hpp"
#include "operators/ovn/settings.hpp"

// OVNCentral.
namespace ovenbird::operators::ovn {

KindDefinition central_behaviour(const Settings& settings);

inline constexpr const char* kRelay = "sb-relay";
inline constexpr const char* kTlsFolder = "/etc/ovn/tls";
inline constexpr const char* kCentralPrograms = "/etc/ovn-central/bin";
inline constexpr int kSouthboundPort = 6642;

struct Database {
  const char* component;
  const char* condition;
  const char* schema;
  int port;
  int raft_port;
  std::string name;  // Of its StatefulSet.
  const DatabaseSpec& spec;
  const DatabaseStatus stored;  // As the pass found it.
  DatabaseStatus& status;

  // Of its pod and of its Service.
  std::string member(int ordinal) const { return name + "-" + std::to_string(ordinal); }
  std::string secret() const { return name + "-server"; }
};

// One pass over it. Each function below is a step of that, or a part of one.
struct Central {
  Central(Pass& in, const Settings& given);
  Central(const Central&) = delete;

  Pass& pass;
  const Settings& settings;
  const CentralSpec spec;
  CentralStatus& status;
  Database northbound;
  Database southbound;

  Image image() const;
  std::array<const Database*, 2> databases() const { return {&northbound, &southbound}; }
};

// tls.cpp. False while a Secret that the databases or their clients would mount is not complete.
bool reconcile_tls(Central& central);

// databases.cpp. Returns the cluster IPs of its members' Services, with an empty one for each that has none.
std::vector<std::string> run_database(Central& central, const Database& database);

// member_pod.cpp: the content of the StatefulSet.
json::object member_set(Central& central, const Database& database);

// claims.cpp. The first says whether there may be data already, for a status that does not. It gives nothing
// while an earlier resource's children are being deleted.
std::optional<bool> may_have_data(Pass& pass, const Database& database);
void own_claims(Pass& pass, const Database& database);

// members.cpp: founding the cluster, its election timer, and what the members report. It has the last word on
// the step's outcome.
void oversee_members(Pass& pass, const Database& database);

// backup.cpp
void schedule_backup(Central& central);

}  // namespace ovenbird::operators::ovn
