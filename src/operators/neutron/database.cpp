#include "base/text.hpp"
#include "operators/neutron/neutron.hpp"

namespace ovenbird::operators::neutron {
namespace {

constexpr const char* kNoDatabase = "WaitingForDBCredentials";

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

bool is_static_and_managed(const Document& block) {
  return block["clusterRef"] && block["credentialsMode"].text("Static") == "Static";
}

// With ssl_verify_cert or ssl_verify_identity, PyMySQL would forget the authority and the client's
// certificate. Without them it checks the server's certificate, and its name unless it is told not to.
std::optional<std::string> tls_query(Pass& pass) {
  if (!uses_database_tls(pass.spec())) return "";
  const Document tls = pass.spec()["database"]["tls"];
  const std::string client = tls["clientCertSecretRef"]["name"].text();
  for (const auto& [secret, key] :
       {std::pair(tls["caBundleSecretRef"]["name"].text(), tls["caBundleSecretRef"]["key"].text("ca.crt")),
        std::pair(client, std::string("tls.crt")), std::pair(client, std::string("tls.key"))}) {
    if (!read_secret(pass, secret, key, kNoDatabase)) return std::nullopt;
  }
  return fmt::format("&ssl_ca={0}/ca.crt&ssl_cert={0}/tls.crt&ssl_key={0}/tls.key{1}", kDatabaseTlsFolder,
                     tls["mode"].text() == "verify-full" ? "" : "&ssl_check_hostname=false");
}

// What every process can hold at once, while one more API pod and one more of each worker roll in.
std::int64_t connections_needed(const Document& spec) {
  const Document uwsgi = spec["apiServer"]["uwsgi"];
  const std::int64_t pods =
      spec["autoscaling"]["maxReplicas"].number(spec["deployment"]["replicas"].number(3));
  return (pods + 1) * uwsgi["processes"].number(2) * (uwsgi["threads"].number(1) + 4) +
         10 * (spec["workers"]["deployment"]["replicas"].number(3) + 1) + 2;
}

bool await_object(Pass& pass, const Resource& kind, json::object spec) {
  object_at(spec, "mariaDbRef")["name"] = pass.spec()["database"]["clusterRef"]["name"].text();
  pass.apply(kind, pass.name(), {}, with_spec(std::move(spec)));
  const Document object = pass.child(kind, pass.name());
  return object.is("Ready") ||
         pass.lacks("WaitingForDatabase",
                    fmt::format("The {} {}: {}", kind.kind, pass.name(),
                                object.condition("Ready")["message"].text("not ready yet")));
}

}  // namespace

bool uses_database_tls(const Document& spec) {
  return spec["database"]["tls"] && spec["database"]["tls"]["mode"].text() != "disabled";
}

std::string database_location(const Pass& pass) {
  const Document block = pass.spec()["database"];
  const std::string host = block["host"].text(
      fmt::format("{}.{}.svc", block["clusterRef"]["name"].text(), pass.resource().name_space()));
  return fmt::format("{}:{}/{}", host.contains(':') ? "[" + host + "]" : host, block["port"].number(3306),
                     block["database"].text());
}

bool resolve_database(Pass& pass, Inputs& inputs) {
  const Document block = pass.spec()["database"];
  const std::string secret = block["secretRef"]["name"].text();
  const auto user =
      is_static_and_managed(block) ? pass.name() : read_secret(pass, secret, "username", kNoDatabase);
  const auto password = user ? read_secret(pass, secret, "password", kNoDatabase) : std::nullopt;
  const auto query = password ? tls_query(pass) : std::nullopt;
  if (!query) return false;
  const std::string url = fmt::format("mysql+pymysql://{}:{}@{}?charset=utf8{}", url_escape(*user),
                                      url_escape(as_latin1(*password)), database_location(pass), *query);
  derive_secret(pass, pass.name("db-connection"), {{"connection", url}});
  inputs.database = {"OS_DATABASE__CONNECTION", pass.name("db-connection"), "connection",
                     "db-connection-hash", rollout_hash(pass, url)};
  return true;
}

bool provision_database(Pass& pass) {
  pass.step("DatabaseReady", "WaitingForDatabase");
  const Document block = pass.spec()["database"];
  if (!block["clusterRef"]) return true;
  for (const Resource* kind : {&kMariaDbs, &kSqlDatabases, &kSqlUsers, &kSqlGrants}) {
    if (!pass.is_installed(*kind))
      return pass.lacks("ClusterNotReady",
                        fmt::format("The kind {} is missing: install the MariaDB operator", kind->kind));
  }
  const std::string name = block["clusterRef"]["name"].text();
  if (const Document cluster = pass.referenced(kMariaDbs, name); !cluster.is("Ready"))
    return pass.lacks("ClusterNotReady",
                      fmt::format("The MariaDB {} {}", name, cluster ? "is not ready" : "does not exist"));

  const std::string schema = block["database"].text();
  if (!await_object(pass, kSqlDatabases,
                    {{"name", schema}, {"characterSet", "utf8"}, {"collate", "utf8_general_ci"}}))
    return false;
  if (!is_static_and_managed(block)) return true;
  json::object user{{"maxUserConnections", connections_needed(pass.spec())}};
  user["passwordSecretKeyRef"] = {{"name", block["secretRef"]["name"].text()}, {"key", "password"}};
  json::object grant{{"database", schema}, {"table", "*"}, {"username", pass.name()}};
  array_at(grant, "privileges").emplace_back("ALL PRIVILEGES");
  return await_object(pass, kSqlUsers, std::move(user)) && await_object(pass, kSqlGrants, std::move(grant));
}

// The operator never speaks to a database itself, so one that it has no objects for is left as it is.
void release_database(Pass& pass) {
  pass.step("DatabaseReady", "WaitingForDatabase");
  bool has_objects = false;
  for (const Resource* kind : {&kSqlGrants, &kSqlUsers, &kSqlDatabases}) {
    if (!pass.is_installed(*kind)) continue;
    has_objects = has_objects || pass.child(*kind, pass.name());
    pass.remove(*kind, pass.name());
  }
  if (has_objects) pass.inform("FinalizingDatabase", "Deleting the Grant, the User and the Database");
  pass.inform("DatabaseFinalized",
              has_objects ? "They are left to the MariaDB operator" : "The database is left as it is");
  pass.lacks("WaitingForDatabase", "The resource is being deleted");
}

}  // namespace ovenbird::operators::neutron
