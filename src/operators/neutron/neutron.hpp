#pragma once

#include "operators/kit/workloads.hpp"
#include "operators/neutron/common_options.hpp"
#include "operators/neutron/credentials.hpp"
#include "operators/neutron/settings.hpp"

// The kind Neutron. A function that returns a bool is a step of its pass, which ends where that is false.
namespace ovenbird::operators::neutron {

KindDefinition agent_behaviour();

inline constexpr int kApiPort = 9696;
inline constexpr const char* kApi = "api";
inline constexpr std::array kWorkers{"periodic-workers", "ovn-maintenance-worker"};
inline constexpr const char* kDatabaseTlsFolder = "/etc/neutron-db-tls";

// One pass over it.
struct Neutron {
  Pass& pass;
  const NeutronSpec spec;
  const NeutronStatus stored;  // As the pass found it.
  NeutronStatus& status;

  // What the first steps find out for the later ones.
  std::string database_location;  // HOST:PORT/NAME
  Credential database;
  // While the spec names another database than the pods use, migration Jobs get this one.
  std::optional<Credential> next_database;
  Bus bus;
  Credential service_user;
  std::optional<Credential> nova_user;
  std::vector<std::string> cache_servers;
  std::string northbound;
  std::string southbound;
  std::string ovn_client_hash;
  std::string config_map;
};

// config.cpp
Files render_config(const Neutron& neutron, std::vector<std::string>& replaced);

// database.cpp. The first is part of the step for the Secrets.
bool resolve_database(Neutron& neutron);
// The first part of the step for DatabaseReady: the MariaDB operator's objects, if the database is its.
bool provision_database(const Neutron& neutron);
void release_database(Pass& pass);

// release.cpp: the rest of that step, and its second half once the Deployments have been applied.
bool migrate_schema(const Neutron& neutron);
void finish_rolling_update(const Neutron& neutron);

// processes.cpp. These are the specs of children.
json::object api_deployment(const Neutron& neutron);
json::object worker_deployment(const Neutron& neutron, const char* component);
json::object migration_job(const Neutron& neutron, const std::string& component,
                           const std::vector<std::string>& arguments);
json::object ovn_sync_cron_job(const Neutron& neutron);

// exposure.cpp
bool run_api(const Neutron& neutron);  // True when it has rolled out. It ends no pass.
void apply_network_policy(const Neutron& neutron, const Settings& settings);
void route_api(const Neutron& neutron);
void scale_api(const Neutron& neutron);
void check_api(Pass& pass);

}  // namespace ovenbird::operators::neutron
