#pragma once

#include "operators/kit/spec.hpp"

// The spec and the status of an OVNCentral.
namespace ovenbird::operators::ovn {

struct StorageSpec {
  std::string size;
  Document storage_class;

  static StorageSpec read(const Document& block);
  // The spec of a PersistentVolumeClaim.
  json::object claim() const;
};

struct DatabaseSpec {
  int replicas;
  StorageSpec storage;
  std::int64_t election_timer_ms;
  std::int64_t inactivity_probe_ms;
  std::optional<std::int64_t> first_node_port;  // If it is externally reachable.
  Document resources;
  Placement placement;
  std::optional<VerticalAutoscaling> vertical_autoscaling;

  static DatabaseSpec read(const Document& block, int default_node_port);
};

struct RelaySpec {
  DeploymentSpec deployment;
  std::optional<std::int64_t> node_port;  // If it is externally reachable.

  static RelaySpec read(const Document& block);
};

struct BucketSpec {
  std::string folder;  // BUCKET/PREFIX
  std::string endpoint;
  std::string region;
  std::string secret;
  std::optional<Image> image;

  static BucketSpec read(const Document& block);
};

struct BackupSpec {
  std::string schedule;
  std::int64_t retention_days;
  bool is_suspended;
  StorageSpec storage;
  std::optional<BucketSpec> s3;

  static BackupSpec read(const Document& block);
};

struct IssuerRef {
  std::string name;
  std::string kind;

  static IssuerRef read(const Document& block);
};

struct CentralSpec {
  std::optional<Image> image;
  std::optional<IssuerRef> issuer;
  DatabaseSpec northbound;
  DatabaseSpec southbound;
  DeploymentSpec northd;
  std::int64_t northd_threads;
  std::optional<RelaySpec> relay;
  BackupSpec backup;
  JobsSpec jobs;

  static CentralSpec read(const Document& spec);
};

struct DatabaseStatus {
  std::string internal_address;
  std::string external_address;
  std::optional<std::int64_t> ready_replicas;
  std::optional<bool> founded;
  std::string founder;
  std::optional<std::int64_t> election_timer_ms;

  static DatabaseStatus read(const Document& block);
  json::object json() const;
  // It has existed, and no member serves now.
  bool is_down() const { return founded == true && ready_replicas == 0; }
};

struct CentralStatus {
  DatabaseStatus northbound;
  DatabaseStatus southbound;
  std::string relay_address;
  std::string relay_external_address;
  std::string client_secret;
  std::string installed_image;
  std::string kept_image;

  static CentralStatus read(const Document& status);
  json::object json() const;
};

}  // namespace ovenbird::operators::ovn
