#include "operators/ovn/api/central.hpp"

namespace ovenbird::operators::ovn {
namespace {

// The CRD's rules assume the same.
constexpr int kNorthboundNodePort = 30641;
constexpr int kSouthboundNodePort = 30651;
constexpr int kRelayNodePort = 30661;

std::optional<std::int64_t> node_port_in(const Document& block, const char* field, int fallback) {
  return block["externallyReachable"].flag() ? std::optional(block[field].number(fallback)) : std::nullopt;
}

}  // namespace

StorageSpec StorageSpec::read(const Document& block) {
  return {block["size"].text("1Gi"), block["storageClassName"]};
}

json::object StorageSpec::claim() const {
  json::object spec;
  array_at(spec, "accessModes").emplace_back("ReadWriteOnce");
  object_at(object_at(spec, "resources"), "requests")["storage"] = size;
  copy_to(spec, "storageClassName", storage_class);
  return spec;
}

DatabaseSpec DatabaseSpec::read(const Document& block, int default_node_port) {
  return {.replicas = static_cast<int>(block["replicas"].number(3)),
          .storage = StorageSpec::read(block["storage"]),
          .election_timer_ms = block["electionTimerMs"].number(1000),
          .inactivity_probe_ms = block["inactivityProbeMs"].number(60000),
          .first_node_port = node_port_in(block, "nodePortBase", default_node_port),
          .resources = block["resources"],
          .placement = Placement::read(block),
          .vertical_autoscaling = vertical_autoscaling_in(block)};
}

RelaySpec RelaySpec::read(const Document& block) {
  return {DeploymentSpec::read(block), node_port_in(block, "nodePort", kRelayNodePort)};
}

BucketSpec BucketSpec::read(const Document& block) {
  return {.folder = block["bucket"].text() + "/" + block["prefix"].text(),
          .endpoint = block["endpoint"].text(),
          .region = block["region"].text(),
          .secret = block["credentialsSecretRef"]["name"].text(),
          .image = read_optional<Image>(block["image"])};
}

BackupSpec BackupSpec::read(const Document& block) {
  return {.schedule = block["schedule"].text("0 2 * * *"),
          .retention_days = block["retentionDays"].number(14),
          .is_suspended = block["suspend"].flag(),
          .storage = StorageSpec::read(block["storage"]),
          .s3 = read_optional<BucketSpec>(block["s3"])};
}

IssuerRef IssuerRef::read(const Document& block) {
  return {block["name"].text(), block["kind"].text("ClusterIssuer")};
}

CentralSpec CentralSpec::read(const Document& spec) {
  const DeploymentSpec northd = DeploymentSpec::read(spec["northd"]["deployment"]);
  return {.image = read_optional<Image>(spec["image"]),
          .issuer = read_optional<IssuerRef>(spec["tls"]["issuerRef"]),
          .northbound = DatabaseSpec::read(spec["northbound"], kNorthboundNodePort),
          .southbound = DatabaseSpec::read(spec["southbound"], kSouthboundNodePort),
          .northd = northd,
          .northd_threads = spec["northd"]["threads"].number(1),
          .relay = read_optional<RelaySpec>(spec["relay"]),
          .backup = BackupSpec::read(spec["backup"]),
          .jobs = JobsSpec::read(spec["jobs"], northd.placement)};
}

DatabaseStatus DatabaseStatus::read(const Document& block) {
  const Document founded = block["founded"];
  return {.internal_address = block["internalDbAddress"].text(),
          .external_address = block["dbAddress"].text(),
          .ready_replicas = block["readyReplicas"].optional_number(),
          .founded = founded ? std::optional(founded.flag()) : std::nullopt,
          .founder = block["founder"].text(),
          .election_timer_ms = block["electionTimerMs"].optional_number()};
}

json::object DatabaseStatus::json() const {
  json::object out;
  set_text(out, "internalDbAddress", internal_address);
  set_text(out, "dbAddress", external_address);
  set_optional(out, "readyReplicas", ready_replicas);
  set_optional(out, "founded", founded);
  set_text(out, "founder", founder);
  set_optional(out, "electionTimerMs", election_timer_ms);
  return out;
}

CentralStatus CentralStatus::read(const Document& status) {
  return {.northbound = DatabaseStatus::read(status["northbound"]),
          .southbound = DatabaseStatus::read(status["southbound"]),
          .relay_address = status["relayAddress"].text(),
          .relay_external_address = status["relayDbAddress"].text(),
          .client_secret = status["clientSecretName"].text(),
          .installed_image = status["installedImage"].text(),
          .kept_image = status["keptImage"].text()};
}

json::object CentralStatus::json() const {
  json::object out{{"northbound", northbound.json()}, {"southbound", southbound.json()}};
  set_text(out, "relayAddress", relay_address);
  set_text(out, "relayDbAddress", relay_external_address);
  set_text(out, "clientSecretName", client_secret);
  set_text(out, "installedImage", installed_image);
  set_text(out, "keptImage", kept_image);
  return out;
}

}  // namespace ovenbird::operators::ovn
