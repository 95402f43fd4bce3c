#include "base/text.hpp"
#include "operators/neutron/neutron.hpp"

namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kNoDatabase = "WaitingForDBCredentials";
constexpr const char* kConnection = "db-connection";
constexpr const char* kNextConnection = "db-connection-next";

// PyMySQL sends a password's characters as Latin-1, and the server has hashed its UTF-8. So each byte goes
// into the URL as the character of that number.
std::string as_latin1(std::string_view bytes) {
  std::string out;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) out += static_cast<char>(0xc0 | byte >> 6);
    out += static_cast<char>(byte >= 0x80 ? 0x80 | (byte & 0x3f) : byte);
  }
  return out;
}

// With ssl_verify_cert or ssl_verify_identity, PyMySQL would forget the authority and the client's
// certificate. Without them it checks the server's certificate, and its name unless it is told not to.
std::optional<std::string> tls_query(Pass& pass, const std::optional<SqlTls>& tls) {
  if (!tls) return "";
  for (const SecretKey& file :
       {tls->authority, SecretKey{tls->client_secret, "tls.crt"}, SecretKey{tls->client_secret, "tls.key"}}) {
    if (!read_secret(pass, file, kNoDatabase)) return std::nullopt;
  }
  return fmt::format("&ssl_ca={0}/ca.crt&ssl_cert={0}/tls.crt&ssl_key={0}/tls.key{1}", kDatabaseTlsFolder,
                     tls->verifies_name ? "" : "&ssl_check_hostname=false");
}

// A MariaDB's own Service leads to all of its servers, of which replicas are read-only, and Galera's would
// fail each other's transactions.
std::string host_of(Pass& pass, const SqlSpec& database) {
  if (database.maria_db.empty())
    return database.host.contains(':') ? "[" + database.host + "]" : database.host;
  const Document spec =
      pass.is_installed(kMariaDbs) ? pass.referenced(kMariaDbs, database.maria_db)["spec"] : Document();
  const bool is_replicated = spec["replication"]["enabled"].flag() || spec["galera"]["enabled"].flag();
  return fmt::format("{}{}.{}.svc", database.maria_db, is_replicated ? "-primary" : "", pass.name_space());
}

std::string location_in(std::string_view url) {
  url = url.substr(0, url.find('?'));
  return url.contains('@') ? std::string(url.substr(url.rfind('@') + 1)) : "";
}

Credential store_connection(Pass& pass, const char* suffix, const std::string& url) {
  store_secret(pass, pass.name(suffix), {{"connection", url}});
  return {"OS_DATABASE__CONNECTION",
          {pass.name(suffix), "connection"},
          "db-connection-hash",
          rollout_hash(pass, url)};
}

// What every process can hold at once, while one more API pod and one more of each worker roll in.
std::int64_t connections_needed(const NeutronSpec& spec) {
  const std::int64_t pods = spec.autoscaling ? spec.autoscaling->max_replicas : spec.api.replicas;
  return (pods + 1) * spec.uwsgi.processes * (spec.uwsgi.threads + 4) + 10 * (spec.workers.replicas + 1) + 2;
}

// The MariaDB operator allows no change of mariaDbRef, so what another operator has put there has to stay.
bool await_object(Pass& pass, const Resource& kind, const std::string& maria_db, json::object spec) {
  const Document object = pass.child(kind, pass.name());
  json::object& reference = object_at(spec, "mariaDbRef");
  reference["name"] = maria_db;
  if (!object["spec"]["mariaDbRef"]["waitForIt"].flag(true)) reference["waitForIt"] = false;
  pass.apply(kind, pass.name(), {}, with_spec(std::move(spec)));
  return object.is("Ready") ||
         pass.lacks("WaitingForDatabase", fmt::format("The {} {}: {}", kind.kind, pass.name(),
                                                      object.message_of("Ready", "not ready yet")));
}

// Another name would be a new and empty database, which the schema's Job would be happy with.
bool names_same_database(Pass& pass, const SqlSpec& database) {
  const Document made = pass.child(kSqlDatabases, pass.name())["spec"];
  const std::string name = made["name"].text(database.name);
  const std::string maria_db = made["mariaDbRef"]["name"].text(database.maria_db);
  if (name == database.name && maria_db == database.maria_db) return true;
  const std::string message = fmt::format(
      "The data is in the database {} of the MariaDB {}; set spec.database back. To move, give the Database, the "
      "User and the Grant {} the cleanupPolicy Skip, and delete them",
      name, maria_db, pass.name());
  pass.warn("DatabaseChangeRefused", message);
  return pass.lacks("DatabaseChangeRefused", message);
}

}  // namespace

// A pod that restarts reads its Secret anew. So another database gets into that only once a Job has worked on
// it.
bool resolve_database(Neutron& neutron) {
  Pass& pass = neutron.pass;
  const SqlSpec& block = neutron.spec.database;
  const auto user =
      block.has_managed_user ? pass.name() : read_secret(pass, {block.secret, "username"}, kNoDatabase);
  const auto password = user ? read_secret(pass, {block.secret, "password"}, kNoDatabase) : std::nullopt;
  const auto query = password ? tls_query(pass, block.tls) : std::nullopt;
  if (!query) return false;
  const auto url_of = [&](const std::string& location) {
    return fmt::format("mysql+pymysql://{}:{}@{}?charset=utf8{}", url_escape(*user),
                       url_escape(as_latin1(*password)), location, *query);
  };
  const std::string& wanted = neutron.database_location =
      fmt::format("{}:{}/{}", host_of(pass, block), block.port, block.name);
  const std::string& synced = neutron.stored.synced_database;
  std::string in_use = pass.child(kSecrets, pass.name(kConnection)).secret("connection");
  if (location_in(in_use).empty() || (!synced.empty() && location_in(in_use) != synced))
    in_use = url_of(synced);

  // Pods outlive a status, when a resource is orphaned and made anew.
  const bool has_pods = !neutron.stored.installed_release.empty() || pass.child(kDeployments, pass.name());
  const bool is_in_service = has_pods && !location_in(in_use).empty();
  if (is_in_service && location_in(in_use) != wanted) {
    neutron.next_database = store_connection(pass, kNextConnection, url_of(wanted));
  } else {
    pass.remove(kSecrets, pass.name(kNextConnection));
  }
  neutron.database = store_connection(pass, kConnection, neutron.next_database ? in_use : url_of(wanted));
  return true;
}

bool provision_database(const Neutron& neutron) {
  Pass& pass = neutron.pass;
  pass.step("DatabaseReady", "WaitingForDatabase");
  const SqlSpec& block = neutron.spec.database;
  if (block.maria_db.empty()) return true;
  for (const Resource* kind : {&kMariaDbs, &kSqlDatabases, &kSqlUsers, &kSqlGrants}) {
    if (!pass.is_installed(*kind))
      return pass.lacks("ClusterNotReady",
                        fmt::format("The kind {} is missing: install the MariaDB operator", kind->kind));
  }
  if (!names_same_database(pass, block)) return false;
  if (const Document cluster = pass.referenced(kMariaDbs, block.maria_db); !cluster.is("Ready"))
    return pass.lacks("ClusterNotReady", fmt::format("The MariaDB {} {}", block.maria_db,
                                                     cluster ? "is not ready" : "does not exist"));

  if (!await_object(pass, kSqlDatabases, block.maria_db,
                    {{"name", block.name}, {"characterSet", "utf8"}, {"collate", "utf8_general_ci"}}))
    return false;
  if (!block.has_managed_user) return true;
  json::object user{{"maxUserConnections", connections_needed(neutron.spec)}};
  user["passwordSecretKeyRef"] = {{"name", block.secret}, {"key", "password"}};
  json::object grant{{"database", block.name}, {"table", "*"}, {"username", pass.name()}};
  array_at(grant, "privileges").emplace_back("ALL PRIVILEGES");
  return await_object(pass, kSqlUsers, block.maria_db, std::move(user)) &&
         await_object(pass, kSqlGrants, block.maria_db, std::move(grant));
}

// The operator never speaks to a database itself, so one that it has no objects for is left as it is. So is
// one whose objects the garbage collector has orphaned, which the cache may not show yet.
void release_database(Pass& pass) {
  bool has_objects = false;
  for (const Resource* kind : {&kSqlGrants, &kSqlUsers, &kSqlDatabases}) {
    const Document object = pass.is_installed(*kind) ? pass.child(*kind, pass.name()) : Document();
    if (!pass.owner().owns(object)) continue;
    has_objects = true;
    if (!object.is_ending()) pass.plan({Write::Verb::remove_unchanged, kind, pass.name(), {}, object});
  }
  if (has_objects) pass.inform("FinalizingDatabase", "Deleting the Grant, the User and the Database");
  pass.inform("DatabaseFinalized",
              has_objects ? "They are left to the MariaDB operator" : "The database is left as it is");
}

}  // namespace ovenbird::operators::neutron
