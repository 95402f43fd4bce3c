#pragma once

#include "operators/kit/spec.hpp"
#include "operators/neutron/ini.hpp"

// The specs of a Neutron and of a NeutronMetadataAgent, and a Neutron's status.
namespace ovenbird::operators::neutron {

struct LoggingSpec {
  bool is_json;
  std::string level;
  bool is_debug;
  std::map<std::string, std::string> logger_levels;

  static LoggingSpec read(const Document& block);
};

struct MessagingSpec {
  std::string broker;  // A RabbitmqCluster, or else:
  std::optional<SecretKey> url;
  std::optional<SecretKey> authority;

  static MessagingSpec read(const Document& block);
};

// What both kinds have.
struct CommonSpec {
  std::string release;
  Image image;
  std::optional<MessagingSpec> messaging;
  LoggingSpec logging;
  ExtraConfig extra_config;

  static CommonSpec read(const Document& spec);
};

struct SqlTls {
  bool verifies_name;
  SecretKey authority;
  std::string client_secret;
};

struct SqlSpec {
  std::string maria_db;  // A MariaDB, or else:
  std::string host;
  std::int64_t port;
  std::string name;
  std::string secret;
  bool has_managed_user;
  std::optional<SqlTls> tls;

  static SqlSpec read(const Document& block);
};

// An account in Keystone.
struct ServiceUser {
  std::string name;
  std::string project;
  std::string user_domain;
  std::string project_domain;
  std::string region;
  SecretKey password;

  // From the block that has serviceUser and region.
  static ServiceUser read(const Document& block, const char* default_name);
};

struct UwsgiSpec {
  std::int64_t processes;
  std::int64_t threads;
  bool keeps_alive;
  std::optional<std::int64_t> keep_alive_seconds;
  std::optional<std::int64_t> harakiri;

  static UwsgiSpec read(const Document& block);
};

struct SyncSpec {
  std::string schedule;
  std::string mode;
  bool is_suspended;

  static SyncSpec read(const Document& block);
};

struct GatewaySpec {
  std::string hostname;
  std::string path;
  std::string name;
  std::string name_space;
  std::string section;
  Document annotations;

  static GatewaySpec read(const Document& block);
};

struct PolicySpec {
  std::vector<Document> ingress_peers;
  std::vector<Document> egress_rules;

  static PolicySpec read(const Document& block);
};

struct AutoscalingSpec {
  std::int64_t min_replicas;
  std::int64_t max_replicas;
  std::map<std::string, std::int64_t> utilization;  // By resource.
  Document behavior;

  static AutoscalingSpec read(const Document& block, std::int64_t replicas);
};

struct StoreRef {
  std::string name;
  bool is_namespaced;

  static StoreRef read(const Document& block);
};

struct NeutronSpec : CommonSpec {
  SqlSpec database;
  std::string memcached;  // A Memcached, or else:
  std::vector<std::string> cache_servers;
  std::string keystone;
  std::string public_keystone;
  ServiceUser service_user;
  std::optional<ServiceUser> nova_user;
  std::string central;
  std::string central_namespace;  // Empty for the resource's own.
  DeploymentSpec api;
  DeploymentSpec workers;
  UwsgiSpec uwsgi;
  JobsSpec jobs;
  std::optional<SyncSpec> ovn_sync;
  std::optional<GatewaySpec> gateway;
  std::optional<PolicySpec> network_policy;
  std::optional<AutoscalingSpec> autoscaling;
  Document disruption_budget;
  std::optional<StoreRef> secret_store;
  std::vector<std::string> dns_servers;
  std::vector<std::string> vlan_ranges;  // As ML2 spells them.
  std::vector<std::string> service_plugins;
  std::vector<std::string> mechanism_drivers;

  static NeutronSpec read(const Document& spec);
};

struct NeutronStatus {
  std::string endpoint;
  std::string installed_release;
  std::string installed_image;
  std::string synced_database;
  std::string target_release;
  std::string upgrade_phase;

  static NeutronStatus read(const Document& status);
  json::object json() const;
};

struct NovaMetadataSpec {
  std::string host;
  std::int64_t port;
  bool uses_tls;
  std::optional<SecretKey> shared_secret;
  std::optional<SecretKey> authority;

  static NovaMetadataSpec read(const Document& block);
};

struct AgentSpec : CommonSpec {
  std::string chassis;
  std::optional<NovaMetadataSpec> nova;
  std::int64_t workers;
  Document resources;
  std::optional<VerticalAutoscaling> vertical_autoscaling;

  static AgentSpec read(const Document& spec);
};

}  // namespace ovenbird::operators::neutron
