#pragma once

#include "operators/neutron/config_maps.hpp"
#include "operators/neutron/credentials.hpp"
#include "operators/neutron/settings.hpp"
#include "operators/workloads.hpp"

// The kind Neutron. A function that returns a bool is a step of its pass, which ends where that is false.
namespace ovenbird::operators::neutron {

KindDefinition agent_behaviour();

inline constexpr int kApiPort = 9696;
inline constexpr const char* kApi = "api";
inline constexpr std::array kWorkers{"periodic-workers", "ovn-maintenance-worker"};
inline constexpr const char* kDatabaseTlsFolder = "/etc/neutron-db-tls";

// What the first steps find out for the later ones.
struct Inputs {
  Image image;
  Credential database;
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
Files render_config(const Document& spec, const Inputs& inputs, std::vector<std::string>& replaced);

// database.cpp
bool uses_database_tls(const Document& spec);
// HOST:PORT/NAME
std::string database_location(const Pass& pass);
// Part of the step for the Secrets.
bool resolve_database(Pass& pass, Inputs& inputs);
// The first part of the step for DatabaseReady: the MariaDB operator's objects, if the database is its.
bool provision_database(Pass& pass);
void release_database(Pass& pass);

// release.cpp: the rest of that step, and its second half once the Deployments have been applied.
bool migrate_schema(Pass& pass, const Inputs& inputs);
void finish_rolling_update(Pass& pass);

// processes.cpp. These are the specs of children.
json::object api_deployment(Pass& pass, const Inputs& inputs);
json::object worker_deployment(Pass& pass, const Inputs& inputs, const char* component);
json::object migration_job(Pass& pass, const Inputs& inputs, const std::string& component,
                           const std::vector<std::string>& arguments);
json::object ovn_sync_cron_job(Pass& pass, const Inputs& inputs);

// exposure.cpp
bool run_api(Pass& pass, const Inputs& inputs);  // True when it has rolled out. It ends no pass.
void apply_network_policy(Pass& pass, const Inputs& inputs, const Settings& settings);
void route_api(Pass& pass);
void scale_api(Pass& pass);
void check_api(Pass& pass);

}  // namespace ovenbird::operators::neutron
